"""Dispatchers as texts, such as "hungarian:lead=3min"."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import DispatcherError
from .parsing import parse_override, parse_value

_FILE_OPTIONS = ("weights", "table", "forecast")  # of built-in dispatchers
# The options begin at the first colon that is followed by `key=`.
_SPEC = re.compile(r"(?P<target>.*?)(?::\s*(?P<options>\w+\s*=.*))?", re.DOTALL)
_NEXT_OPTION = re.compile(r",\s*(?=\w+\s*=)")


class Spec(NamedTuple):
    """ "name", "module:attribute" or "file.py:attribute", then perhaps ":key=value,…"."""

    target: str
    options: dict[str, Any]

    @property
    def file(self) -> Path | None:
        location = self.target if self.target.endswith(".py") else self.target.rpartition(":")[0]
        return Path(location).expanduser() if location.endswith(".py") else None

    @property
    def text(self) -> str:
        """What `parse_spec` reads back."""
        options = ",".join(f"{key}={_written(value)}" for key, value in self.options.items())
        return f"{self.target}:{options}" if options else self.target


def parse_spec(text: str) -> Spec:
    match = _SPEC.fullmatch(text.strip())
    assert match
    options = [parse_override(part) for part in _NEXT_OPTION.split(match["options"] or "") if part]
    if len(dict(options)) < len(options):
        raise DispatcherError(f"dispatcher '{text}': an option is given twice.")
    return Spec(match["target"], dict(options))


def with_full_paths(text: str, folder: Path) -> str:
    """The files that a scenario's dispatcher reads are relative to the scenario's folder."""
    target, options = parse_spec(text)
    paths = {
        key: folder / Path(str(options[key])).expanduser()
        for key in _FILE_OPTIONS
        if key in options
    }
    found = {key: str(path) for key, path in paths.items() if os.path.exists(path)}  # noqa: PTH110
    return Spec(target, options | found).text if found else text


def _written(value: Any) -> str:
    if isinstance(value, str) and parse_value(value) == value:
        return value
    return "none" if value is None else json.dumps(value, default=str, separators=(",", "="))
