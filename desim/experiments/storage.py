"""The stored form of a comparison, and reading it back."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..errors import InputError
from ..results.storage import load_run
from ..version import VERSION
from .comparison import Comparison
from .intervals import check_confidence

FORMAT_VERSION = 1
MARKER, EXAMPLES = "comparison.json", "examples"
SWEEP_MARKER, SIZING_MARKER = "sweep.json", "sizing.json"


def stored_text(found: Comparison) -> str:
    """What was measured. The intervals are worked out from it again on loading."""
    stored = {each.name: getattr(found, each.name) for each in fields(found) if each.compare}
    return json.dumps({"format": FORMAT_VERSION, "desim": VERSION, **stored}, indent=1) + "\n"


def load_comparison(path: str | Path | Comparison) -> Comparison:
    """The comparison in a folder. Its example runs are read when they are asked for."""
    if isinstance(path, Comparison):
        return path
    folder = Path(path).expanduser()
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} is not a comparison folder: there is no {MARKER}. "
            "`desim compare --out` writes one."
        )
    try:
        stored = json.loads((folder / MARKER).read_text("utf-8-sig"))
        found = _read(stored) if stored["format"] <= FORMAT_VERSION else None
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = " ".join(str(error).split("\n")[:3]).partition(" [type")[0]
        raise InputError(
            f"{folder}: its {MARKER} is damaged ({cause}). Copy it again, or compare again."
        ) from None
    if found is None:
        raise InputError(
            f"{folder}: its format is newer than desim {VERSION} reads. Upgrade desim."
        )
    home = folder.absolute()
    return replace(found, replay=lambda label, _: load_run(example_folder(home, found, label)))


def _read(stored: dict[str, Any]) -> Comparison:
    found = TypeAdapter(Comparison).validate_python(stored | {"replay": None})
    check_confidence(found.confidence)
    rows = [found.ceiling_values, *found.values.values()]
    if {len(runs) for runs in rows} != {len(found.seeds)} or set(found.shown) - {*found.metrics}:
        raise ValueError("some runs or metrics are missing")
    return found


def example_folder(folder: Path, found: Comparison, label: str) -> Path:
    """Numbered, since a label may be any text."""
    return folder / EXAMPLES / str(found.dispatchers.index(label) + 1)
