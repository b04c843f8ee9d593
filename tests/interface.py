"""Describes what programs may rely on. At a release, `python tests/interface.py` stores it."""

import dataclasses
import functools
import inspect
import json
import pkgutil
import sys
import typing
from pathlib import Path

import click

import runshape
from runshape.cli.main import verb_group

RELEASED = Path(__file__).parent / "data/released-interface.json"
_MEMBER_KINDS = (property, functools.cached_property)


def current_interface():
    """Classes are known by the way to them from a public name, and never by their module."""
    return {
        "names": {name: _describe(getattr(runshape, name)) for name in sorted(runshape.__all__)},
        "verbs": _verbs(),
    }


def _describe(value):
    if not inspect.isclass(value):
        return {"parameters": _parameters(value), "returns": _result(_hints(value).get("return"), ())}
    if issubclass(value, Exception):
        return {"exception": True}
    return {"parameters": _parameters(value), "members": _members(value, (value,))}


def _parameters(function):
    found = {}
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name.startswith("_"):
            continue
        kind = each.kind.description + ("" if each.kind == each.KEYWORD_ONLY else f" {place}")
        if each.default is each.empty:
            found[each.name] = f"{kind}, required"
        else:
            found[each.name] = (
                f"{kind}, default {'<function>' if callable(each.default) else repr(each.default)}"
            )
    return found


def _members(kind, within):
    """Fields, properties and methods. Which of the first two a name is makes no difference to its reader."""
    names = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    hints = _hints(kind)
    found = {name: _result(hints[name], within) for name in (*names, *getattr(kind, "_fields", ()))}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        for name, value in vars(base).items():
            if name.startswith("_") and name not in ("__len__", "__iter__", "__getitem__", "_repr_html_"):
                continue
            if isinstance(value, _MEMBER_KINDS):
                getter = value.fget if isinstance(value, property) else value.func
                found[name] = _result(_hints(getter).get("return"), within)
            elif inspect.isroutine(value):
                method = getattr(kind, name)
                returned = _result(_hints(method).get("return"), within)
                found[name] = {"parameters": _parameters(method), "returns": returned}
    return {name: value for name, value in found.items() if name[0] != "_" or "parameters" in value}


def _result(annotation, within):
    """The members of our classes in a type, however deep in containers. A public class stands by its name."""
    found = {}
    for kind in _classes_in(annotation):
        if kind.__name__ in runshape.__all__:
            found[f"<{kind.__name__}>"] = {}
        elif kind not in within:
            found |= _members(kind, (*within, kind))
    return found


def _classes_in(annotation):
    if _is_ours(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes_in(argument)


def _is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("runshape.")


def _hints(value):
    """A name that is imported only for type checkers is looked for in the whole package."""
    try:
        return typing.get_type_hints(value)
    except NameError:
        return typing.get_type_hints(value, localns=_all_classes() | vars(sys.modules[value.__module__]))


@functools.cache
def _all_classes():
    names = [each.name for each in pkgutil.walk_packages(runshape.__path__, "runshape.")]
    modules = [pkgutil.resolve_name(name) for name in names if not name.endswith("__main__")]
    return {name: value for module in modules for name, value in vars(module).items() if _is_ours(value)}


def _verbs():
    context = click.Context(verb_group)
    verbs = {name: verb_group.get_command(context, name) for name in verb_group.list_commands(context)}
    return {name: _command(command) for name, command in {"": verb_group, **verbs}.items()}


def _command(command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    return {
        "parameters": {
            **{f"argument {place}": _argument(each) for place, each in enumerate(arguments)},
            **{flag: _option(each) for each in options for flag in (*each.opts, *each.secondary_opts)},
        },
        "choices": {
            each.opts[-1]: {choice: {} for choice in each.type.choices}
            for each in options
            if isinstance(each.type, click.Choice)
        },
    }


def _argument(argument):
    return ("many" if argument.nargs < 0 else "one") + (", required" if argument.required else "")


def _option(option):
    words = ["flag" if option.is_flag else "values" if option.multiple else "value"]
    # Versions of click mark "no default" in different ways.
    if isinstance(option.default, int | float | str) and option.default is not False:
        words.append(f"default {option.default}")
    if option.required:
        words.append("required")
    return ", ".join(words)


def breaks(released, current, way=""):
    """What a program that was written against `released` could trip over."""
    if not isinstance(released, dict) or not isinstance(current, dict):
        if current not in (released, str(released).removesuffix(", required")):
            yield f"{way} was {released!r}, and is {current!r}"
        return
    for name, value in released.items():
        if name in current:
            yield from breaks(value, current[name], f"{way}/{name}")
        else:
            yield f"{way}/{name} is gone"
    if way.endswith("/parameters"):
        for name in current.keys() - released.keys():
            if str(current[name]).endswith("required"):
                yield f"{way}/{name} is new, and required"


if __name__ == "__main__":
    stored = json.loads(RELEASED.read_text())
    RELEASED.write_text(json.dumps(stored | current_interface(), indent=1) + "\n")
