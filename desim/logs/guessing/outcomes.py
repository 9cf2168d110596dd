"""Which columns say what really happened, and which others are worth keeping."""

import numpy as np

from ...model import PREORDER_NOTICE
from ...units import DAY, parse_quantity
from ..fields import OBSERVED_COURIER, plain
from ..quantities import unit_in_header
from .choices import Choices
from .places import COURIER_WORDS
from .profiles import Profile, typical_gap

_FORESEEN = (
    "estimat est expect plan promis eta due deadline target schedul quot predict forecast by "
    "stated requested latest earliest window slot sla"
)
_RECORDED = "actual real observed recorded marked"
_DOOR = "dest dst drop dropoff customer client recipient consumer door delivery"
_STORE = "restaurant store shop merchant vendor venue kitchen"
_ARRIVING, _LEAVING = "arriv reach", "start begin left leave depart out"
_ASSIGNING = "assign dispatch match allocat accept confirm grab"
_PEOPLE = f"{COURIER_WORDS} person partner captain dasher agent"
_PRIVATE = "phone mobile tel mail email address street note comment"
_SUMS_OF_TIME = "time duration took taken elapsed lead"
_MOST_MINUTES = 240  # A bare duration that is typically longer is in seconds.
_MOST_KEPT, _MOST_LABELS = 30, 50
_RARELY = 0.02


def guess_outcomes(choices: Choices) -> None:
    """Before the stated times, whose words are looser."""
    if "observed_cancelled" not in choices.chosen:
        _take(choices, "observed_cancelled", [c for c in _past(choices) if c.says("cancel")])
    moves = [c for c in _past(choices) if not c.says("cancel ready prep cook")]
    arrivals = [c for c in moves if c.says(_ARRIVING) or c.words[:1] == ["at"]]
    assigned = [c for c in moves if c.says(_ASSIGNING)]
    # A restaurant accepts an order too.
    assigned = sorted(assigned, key=lambda c: not c.says(f"assign {COURIER_WORDS}"))
    _take(choices, "observed_assigned", [c for c in assigned if not c.says(f"{_STORE} payment")])
    at_source = [c for c in arrivals if not c.says(_DOOR) or c.says(_STORE)]
    named = [c for c in at_source if c.says(f"{_STORE} pick source origin")]
    pickups = [c for c in moves if c.says("pick collect fetch") and c not in arrivals]
    _take(choices, "observed_picked_up", sorted(pickups, key=lambda c: c.says(_LEAVING)))
    ends = [
        c
        for words in ("delivered", "drop dropoff complet finish handover", "deliver")
        for c in moves
        if c.says(words) and c not in arrivals and not c.says(f"{_LEAVING} pick")
    ]
    ends += [c for c in arrivals if c not in named]
    _take(choices, "observed_delivered", ends)
    _take(choices, "observed_arrived", named or at_source)
    if "observed_delivered" not in choices.chosen:
        _guess_total(choices)
    _guess_ready(choices)
    if choices.chosen.keys() & choices.fields.observed:
        people = [c for c in choices.free if c.says(_PEOPLE) and (c.kind == "text" or c.is_count)]
        named = [c for c in people if c.says("id no ref code name") or len(c.words) == 1]
        choices.take(OBSERVED_COURIER, sorted(named, key=lambda c: not c.says("id")))
        stores = [c for c in choices.free if c.says(_STORE) and c.says("id no ref code name")]
        choices.take("source_id", sorted(stores, key=lambda c: not c.says("id")))


def _past(choices: Choices) -> list[Profile]:
    """The free columns that can be read as what followed creation."""
    return [
        column
        for column in choices.free
        if not column.says(_FORESEEN) and not column.says("service wait late delay")
        if _delays(choices, column) is not None
    ]


def _delays(choices: Choices, column: Profile) -> np.ndarray | None:
    """Seconds after creation, if it is a time or a duration of a sensible size."""
    created = choices.chosen["created"][-1]
    if unit := _duration_unit(column, created):
        delays = column.values * parse_quantity(f"1{unit}", "duration")
    elif _is_time(column, created):
        delays = column.seconds_after(created)
    else:
        return None
    typical = typical_gap(delays)
    at_once = typical == 0 and column.says(_ASSIGNING)
    # Cancellations are rare, and the sample may have none.
    return delays if 0 < typical < 2 * DAY or at_once or not any(column.cells) else None


def _is_time(column: Profile, created: Profile) -> bool:
    if created.kind != "number":
        return column.kind in ("stamp", "clock") or not any(column.cells)
    return column.kind == "number" and typical_gap(column.values - created.values) >= 0


def _duration_unit(column: Profile, created: Profile) -> str | None:
    if column.kind != "number" or _is_time(column, created):
        return None
    if unit := unit_in_header(column.header):
        return unit if unit in ("s", "ms", "min", "h") else None
    if column.says(_SUMS_OF_TIME) and not column.says("day week hour zone"):
        return "min" if column.typical < _MOST_MINUTES else "s"
    return None


def _take(choices: Choices, ours: str, candidates: list[Profile]) -> None:
    created, free = choices.chosen["created"][-1], choices.free
    # A time says more than a duration, whose beginning is in doubt.
    candidates = sorted(candidates, key=lambda column: not _is_time(column, created))
    for column in candidates:
        if column not in free or (not any(column.cells) and ours != "observed_cancelled"):
            continue
        unit = _duration_unit(column, created)
        # "pickup_minutes" may as well be how long the pickup took.
        if unit and ours not in ("observed_delivered", "observed_ready") and not _counts_up(column):
            continue
        if unit and (column.says("drop dropoff handover") and not _counts_up(column)):
            continue
        bare = unit and not unit_in_header(column.header)
        if bare and unit != choices.keys.get("duration_unit", unit):
            continue
        if not choices.take(ours, [column]):
            return
        if unit:
            ride = "observed_picked_up" in choices.chosen and _is_ride(choices, column)
            key = "after_previous" if ours == "observed_delivered" and ride else "after_created"
            choices.keys.setdefault(key, []).append(ours)
        if bare:
            choices.keys["duration_unit"] = unit
            choices.note(f"{column.name} is read in {unit} (claims.duration_unit).")


def _counts_up(column: Profile) -> bool:
    return column.says("to until till after")


def _is_ride(choices: Choices, column: Profile) -> bool:
    """Whether a duration counts from the pickup: from creation, it would often end before that."""
    pickups = _delays(choices, choices.chosen["observed_picked_up"][-1])
    own = _delays(choices, column)
    if column.says("ride drive transit pick") or pickups is None or own is None:
        return column.says("ride drive transit pick")
    return bool(np.mean(own < pickups) > 5 * _RARELY)


def _guess_total(choices: Choices) -> None:
    words = f"total actual ctd click taken {'ride drive transit pick' * _has_pickups(choices)}"
    created = choices.chosen["created"][-1]
    spans = [c for c in _past(choices) if _duration_unit(c, created) and not c.says("prep cook")]
    _take(choices, "observed_delivered", [column for column in spans if column.says(words)])


def _has_pickups(choices: Choices) -> bool:
    return "observed_picked_up" in choices.chosen


def _guess_ready(choices: Choices) -> None:
    """Beside other outcomes a ready time is one too, unless it cannot have been recorded."""
    has_outcomes = bool(choices.chosen.keys() & {"observed_picked_up", "observed_delivered"})
    pickups = None
    if _has_pickups(choices) and "after_previous" not in choices.keys:
        pickups = _delays(choices, choices.chosen["observed_picked_up"][-1])
    for column in _past(choices):
        if not column.says("ready prep cook") or column.says(_LEAVING):
            continue
        delays = _delays(choices, column)
        assert delays is not None
        beaten = pickups is not None and np.mean(pickups < delays - 60) > 5 * _RARELY
        booked = np.mean(delays >= PREORDER_NOTICE) > 5 * _RARELY
        if column.says(_RECORDED) or (has_outcomes and not beaten and not booked):
            _take(choices, "observed_ready", [column])
    if (chosen := choices.chosen.get("observed_ready")) and "observed_ready" not in choices.stated:
        choices.note(
            f"{chosen[0].name} is taken as a record of when orders were ready, which no dispatcher "
            "sees. If it is an estimate made beforehand, map it to `ready`."
        )


def guess_kept(choices: Choices) -> None:
    """Numbers and labels. Free text and contact details stay in the user's file."""
    used = set(map(plain, choices.given.filtered))
    headers = [column.header for column in choices.columns]
    kept = [
        column.header
        for column in choices.free
        if column.header and headers.count(column.header) == 1 and any(column.cells)
        if not column.says(_PRIVATE) and plain(column.header) not in used
        if column.kind == "number" or (column.kind == "text" and _is_label(column))
    ]
    if kept and choices.given.keep is None:
        choices.keys["keep"] = kept[:_MOST_KEPT]


def _is_label(column: Profile) -> bool:
    return len(set(column.cells)) <= min(_MOST_LABELS, len(column.cells) / 2)
