"""A table of the shifts that recur every day or week."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..units import DAY, HOUR, WEEKDAYS, format_clock
from .cells import open_cells
from .fields import Fields
from .settings import TableFile
from .table import Table
from .values import read_values

MOST_SHIFTS = 10_000

_TEXTS = ("weekday", "start", "end", "type")
_FIELDS = Fields("couriers.shifts", (), (), (), ("count",), _TEXTS, needed=("start", "end"))
_TIME = re.compile(r"(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


def read_roster(path: Path) -> list[dict[str, Any]]:
    """Rows of start, end, and perhaps weekday, count and type, as entries of `couriers.shifts`."""
    if not path.is_file():
        raise InputError(
            f"{path}: no such file. Correct couriers.shifts, which is relative to the scenario."
        )
    with open_cells(path, layout := TableFile.model_construct(), _FIELDS.section) as cells:
        table = Table(cells, _FIELDS, layout)
        if not 0 < len(table.rows) <= MOST_SHIFTS:
            raise InputError(f"{path}: a roster should have from 1 to {MOST_SHIFTS:,} rows.")
        # Without its weekday or count, a roster would be another one.
        if table.unused and not {"weekday", "count"} <= table.found.keys():
            raise InputError(
                f"{path}: the column '{table.unused[0]}' is not understood. Remove it, or name it "
                "weekday, count or type."
            )
        read_values(table)
        columns, blank = table.columns, [None] * len(table.rows)
        start, end = (np.array(list(map(_seconds, columns[name]))) for name in ("start", "end"))
        for name, times in (("start", start), ("end", end)):
            table.refuse(np.isnan(times), f"{name} is no time of day, such as 17:30", name)
        counts = columns.get("count", np.ones(len(start)))
        odd = ~(np.isfinite(counts) & (counts >= 0) & (counts == counts.round()))
        table.refuse(odd, "count is not a whole number from 0", "count")
        days = [_weekdays(text) for text in columns.get("weekday", blank)]
        odd = np.array([each == [] for each in days])
        table.refuse(odd, "weekday is not one such as Monday, Mon or Mon-Fri", "weekday")
        table.require_sound()
    rows = zip(start, end, counts, days, columns.get("type", blank), strict=True)
    return [
        {"at": format_clock(begins), "length": f"{(ends - begins) % DAY or DAY}s", "count": int(n)}
        | ({"weekdays": named} if named else {})
        | ({"type": kind} if kind else {})
        for begins, ends, n, named, kind in rows
    ]


def _seconds(text: str | None) -> float:
    if not (match := _TIME.fullmatch(text or "")):
        return np.nan
    hours, minutes, seconds = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        hours = hours % 12 + 12 * (match[4].lower() == "p") if hours <= 12 else 99
    time = hours * HOUR + minutes * 60 + seconds
    return time if time <= DAY else np.nan


def _weekdays(text: str | None) -> list[str] | None:
    """None stands for every day, and an empty list for a text that cannot be read."""
    if not text:
        return None
    ends = [
        next((at for at, day in enumerate(WEEKDAYS) if len(end) > 1 and day.startswith(end)), -1)
        for end in (part.strip(" .") for part in re.split("[-–]", text.lower(), maxsplit=1))
    ]
    if -1 in ends:
        return []
    return [WEEKDAYS[(ends[0] + step) % 7] for step in range((ends[-1] - ends[0]) % 7 + 1)]
