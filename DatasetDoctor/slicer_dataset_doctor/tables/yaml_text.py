"""YAML, with every value as text, so that a class called "no" stays a name."""

from pathlib import Path

from ..model.errors import DatasetDoctorError
from .decoding import open_text
from .text import Json

ENDINGS = (".yaml", ".yml")


def read_yaml(path: Path) -> Json:
    import yaml

    with open_text(path) as (text, assumed):
        try:
            # No-break spaces come from web pages.
            return Json(yaml.load(text.replace("\xa0", " "), Loader=yaml.BaseLoader), (), assumed)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            raise DatasetDoctorError(f"{path}: it is not valid YAML{place}.") from error
