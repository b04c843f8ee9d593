"""The few LLVM passes that we run, through llvmlite. None of them moves, merges or deletes a loop."""

import re
import zlib
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from runshape.base.errors import RunshapeError
from runshape.loops.ir.module import Module
from runshape.loops.ir.newer_dialects import in_older_spelling

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_PRODUCER = re.compile(r"clang version (\d{1,3})")
_OLD_COROUTINE_END = re.compile(r"%(\S+) = call i1 (@llvm\.coro\.end\(ptr null, i1 (true)?.*)")
_OPTNONE = re.compile(r"^(attributes #\d+ = \{.*?) optnone ", re.MULTILINE)


def is_bitcode(data: bytes) -> bool:
    return data.startswith(_BITCODE_MAGIC)


class Library(NamedTuple):
    """Another module, from which some functions are taken with all that they use."""

    ir: bytes
    symbols: frozenset[str]
    """Without `@` and quotes."""


class Pipeline:
    """One module, changed step by step. Block labels stay the same from each step to the next."""

    def __init__(self, ir: bytes | str, libraries: Sequence[Library] = ()) -> None:
        """`ir` is bitcode or text, from clang 14 or newer."""
        self._context = llvm.create_context()
        self.llvm_module = self._parse(ir)
        """llvmlite's own object."""
        for library in libraries:
            self._link(library)
        self._run("instruction_namer")
        text = str(self.llvm_module)
        self._written = zlib.compress(text.encode(), 1)
        if " optnone " in text:
            # Code from -O0 asks every pass to leave it alone.
            self.llvm_module = self._parse(_OPTNONE.sub(r"\1 ", text))

    def as_written(self) -> Module:
        """The module as it came. From clang's front end, every variable is in memory."""
        return Module(zlib.decompress(self._written).decode())

    def promote(self) -> Module:
        """Put variables in registers."""
        self._run("sroa", "instruction_namer")
        return Module(str(self.llvm_module))

    def inline(self, symbols: Collection[str], *, keep_linkage: bool = False) -> Module:
        """Inline every call of the functions with these names, which lack `@` and quotes, and promote again.

        The functions themselves stay, with external linkage, unless the module is to be linked.
        """
        for function in self.llvm_module.functions:
            if function.name in symbols:
                function.add_function_attribute("alwaysinline")
            is_replaceable = function.linkage.name in ("weak_any", "linkonce_any")
            if not (keep_linkage or function.is_declaration or is_replaceable):
                function.linkage = "external"
        # A second round frees what the first one's variables pointed to.
        self._run("always_inliner", "sroa", "sroa")
        return Module(str(self.llvm_module))

    def _link(self, library: Library) -> None:
        module = self._parse(library.ir)
        for function in module.functions:
            is_exported = not function.is_declaration and function.linkage.name == "external"
            if is_exported and function.name not in library.symbols:
                function.linkage = "internal"
        try:
            self.llvm_module.link_in(module)
        except RuntimeError as error:
            raise RunshapeError(f"The files cannot be linked ({str(error)[:200]}).") from error

    def _parse(self, ir: bytes | str) -> Any:
        try:
            if isinstance(ir, bytes) and is_bitcode(ir):
                module = llvm.parse_bitcode(ir, self._context)
            else:
                text = ir.decode(errors="replace") if isinstance(ir, bytes) else ir
                if llvm.llvm_version_info[0] >= 22 and "@llvm.coro.end(" in text:
                    text = _OLD_COROUTINE_END.sub(_new_coroutine_end, text)
                    text = text.replace("declare i1 @llvm.coro.end(", "declare void @llvm.coro.end(")
                producer = _PRODUCER.search(text)
                is_newer = producer and int(producer[1]) > llvm.llvm_version_info[0]
                module = llvm.parse_assembly(in_older_spelling(text) if is_newer else text, self._context)
            module.verify()
        except RuntimeError as error:
            lines = [line for line in str(error).splitlines() if line and "parsing error" not in line]
            cause = re.sub(r"^<string>:(\d+):\d+: error:", r"line \1:", lines[0] if lines else "no cause")
            version = llvm.llvm_version_info[0]
            raise RunshapeError(
                f"This is not IR that LLVM {version} reads ({cause[:200]}). "
                f"Make it with clang 14 to {version}, or run: pip install -U llvmlite"
            ) from error
        return module

    def _run(self, *passes: str) -> None:
        manager = llvm.create_new_module_pass_manager()
        for name in passes:
            getattr(manager, f"add_{name}_pass")()
        builder = llvm.create_pass_builder(_target_machine(), llvm.create_pipeline_tuning_options(0))
        manager.run(self.llvm_module, builder)


def _new_coroutine_end(old: re.Match[str]) -> str:
    """From LLVM 22 on it gives no result. When unwinding, that told whether the coroutine had resumed."""
    name, call, is_unwinding = old.groups()
    asking = f"\n  %ramp.{name} = call i1 @llvm.coro.is_in_ramp()\n  %{name} = xor i1 %ramp.{name}, true"
    return f"call void {call}{asking if is_unwinding else ''}"


@cache
def _target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine()
