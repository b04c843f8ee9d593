"""Reading a JSON file, however it was saved."""

import json

from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name, read_text
from runshape.io.files import StrPath


def read_json(path: StrPath, limit_bytes: int, fix: str) -> object:
    """`fix` ends the message if it is not JSON."""
    name = input_name(path)
    try:
        return json.loads(read_text(path, limit_bytes))
    except json.JSONDecodeError as error:
        raise RunshapeError(f"{name}, line {error.lineno}: not whole JSON ({error.msg}). {fix}") from error
    except (RecursionError, ValueError) as error:
        raise RunshapeError(f"{name} is past JSON's limits on nesting or digits. {fix}") from error
