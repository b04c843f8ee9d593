"""A learned model's JSON file."""

import json
from importlib import resources

from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name
from runshape.io.files import StrPath, write_text
from runshape.io.json_input import read_json
from runshape.io.plain_json import from_json, public_fields
from runshape.loops.learning.features import STATIC_NAMES, TRACED_NAMES
from runshape.loops.learning.model import Model
from runshape.loops.result.accelerator import CLASSES

SCHEMA = 1
MAX_BYTES = 4 << 20
_FIX = "Write it again with `runshape train -o`."


def save_model(model: Model, path: StrPath) -> None:
    """With a line for each rule, so that two models can be compared."""
    text = json.dumps({"schema": SCHEMA, **public_fields(model)}, default=public_fields)
    write_text(path, text.replace('{"parent"', '\n  {"parent"').replace(" \n", "\n") + "\n")


def load_model(path: StrPath | None) -> Model:
    """Without a path, the model that comes with Runshape."""
    path = path or str(resources.files("runshape.loops.learning") / "model.json")
    document, name = read_json(path, MAX_BYTES, _FIX), input_name(path)
    schema = document.get("schema") if isinstance(document, dict) else None
    if isinstance(schema, int) and schema > SCHEMA:
        raise RunshapeError(
            f"{name} has schema {schema}, and this Runshape reads up to {SCHEMA}. Upgrade Runshape."
        )
    try:
        model = from_json(Model, document)
        for tree, names in ((model.static, STATIC_NAMES), (model.traced, TRACED_NAMES)):
            if tree and len(tree.prior) != len(CLASSES):
                raise ValueError("its prior is malformed")
            for number, rule in enumerate(tree.rules if tree else ()):
                if (
                    rule.feature not in names
                    or rule.parent >= number
                    or {len(rule.low), len(rule.high)} != {len(CLASSES)}
                ):
                    raise ValueError(f"rule {number} is malformed")
    except ValueError as error:
        raise RunshapeError(f"{name} does not hold a learned model: {error}. {_FIX}") from error
    return model
