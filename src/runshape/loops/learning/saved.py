"""A learned model's JSON file."""

import json
from importlib import resources

from runshape.base.arguments import StrPath
from runshape.inputs import Kind, open_input
from runshape.io.files import write_text
from runshape.io.plain_json import public_fields
from runshape.loops.learning.features import EXPLORED_NAMES, STATIC_NAMES, TRACED_NAMES
from runshape.loops.learning.model import Model
from runshape.loops.result.accelerator import CLASSES

SCHEMA = 1


def save_model(model: Model, path: StrPath) -> None:
    """With a line for each rule, so that two models can be compared."""
    text = json.dumps({"schema": SCHEMA, **public_fields(model)}, default=public_fields)
    write_text(path, text.replace('{"parent"', '\n  {"parent"').replace(" \n", "\n") + "\n")


def load_model(path: StrPath | None) -> Model:
    """Without a path, the model that comes with Runshape."""
    path = path or str(resources.files("runshape.loops.learning") / "model.json")
    return open_input(path, Kind.MODEL).saved(Model, _check)


def _check(model: Model) -> None:
    trees = (model.static, STATIC_NAMES), (model.explored, EXPLORED_NAMES), (model.traced, TRACED_NAMES)
    for tree, names in trees:
        if tree and len(tree.prior) != len(CLASSES):
            raise ValueError("its prior is malformed")
        for number, rule in enumerate(tree.rules if tree else ()):
            has_votes = len(rule.low) == len(rule.high) == len(CLASSES)
            if rule.feature not in names or rule.parent >= number or not has_votes:
                raise ValueError(f"rule {number} is malformed")
