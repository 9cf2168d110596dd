"""Which columns hold the times."""

from ...units import DAY, HOUR
from ..days import is_weekday
from ..fields import END_WORDS, plain
from ..quantities import unit_in_header
from ..settings import LAST_DAY_NUMBER
from .choices import Choices
from .outcomes import guess_outcomes
from .profiles import Profile, typical_gap

# Words in headers, the most telling first.
_WORDS = {
    "created": ("creat place request book received submit", "order call"),
    "ready": ("ready",),
    "promised": ("promis", "expected due deadline"),
    "start": ("start begin on online login from in",),
    "end": (END_WORDS,),
}
_SPANS = {
    "created": ("slot window tw earliest latest", "deliver_after", "promised"),
    "start": ("break lunch pause", "break_start", "break_end"),
}
_NOT_CREATION = (
    "slot window "
    "ready promis expected estimat due deadline drop delivered end finish arriv cancel updat"
)
_OTHERS = "user customer account restaurant store courier driver rider"
_SHORTLY = 3 * HOUR
# A bare number is a time if its header says so; `start` may as well be a place's number.
_TIME_WORDS = ("time at ts timestamp s sec seconds min minutes creat ready", "start end")


def guess_times(choices: Choices) -> None:
    first, *later = (name for name in choices.fields.times if name in _WORDS)
    if first not in choices.chosen:
        _guess_first(choices, first)
    column = choices.chosen[first][-1]
    _guess_span(choices, column, *_SPANS[first])
    if first == "created":
        guess_outcomes(choices)
    for ours in later:
        _guess_later(choices, ours, column)
    if len(choices.chosen[first]) == 1 and column.kind == "clock":
        choices.chosen[first][:0] = _day_columns(choices, column)
    if column.kind == "number" and (unit := unit_in_header(column.header)):
        choices.keys["time_unit"] = unit
    if first == "created":
        _guess_elapsed_preparation(choices, column)
        _offer_the_rest(choices, column)


def _guess_span(choices: Choices, first: Profile, words: str, opens: str, closes: str) -> None:
    """A delivery window, or a break."""
    free = _bare(choices.free) if first.kind == "number" else _written(choices.free)
    named = [column for column in free if column.says(words) and not column.says("pick")]
    starts = [column for column in named if column.says("start begin from open earliest")]
    ends = [column for column in named if column.says("end finish to until close latest")]
    if starts and ends and choices.take(opens, starts):
        choices.take(closes, ends)


def _written(columns: list[Profile]) -> list[Profile]:
    return [column for column in columns if column.kind in ("stamp", "clock")]


def _bare(columns: list[Profile]) -> list[Profile]:
    numbers = [column for column in columns if column.kind == "number"]
    return next(filter(None, ([c for c in numbers if c.says(w)] for w in _TIME_WORDS)), [])


def _lag(column: Profile, after: Profile) -> float:
    """By how many seconds a time typically follows another."""
    return typical_gap(column.seconds_after(after))


def _earliest(columns: list[Profile]) -> list[Profile]:
    """The first, or one that comes shortly before it: far earlier times are of something else."""
    lags = {column: _lag(column, columns[0]) for column in columns}
    return sorted(columns, key=lambda c: lags[c] if -_SHORTLY < lags[c] < 0 else 0)


def _guess_first(choices: Choices, ours: str) -> None:
    free = [c for c in choices.free if not c.says(_NOT_CREATION if ours == "created" else "break")]
    candidates = _written(free) or _bare(free)
    for words in _WORDS[ours]:
        # An order is placed before anything else happens to it.
        named = _earliest([column for column in candidates if column.says(words)])
        if ours == "created" and len(named) > 1:
            named = [c for c in named if c.says("order") or not c.says(_OTHERS)] or named
        if choices.take(ours, named):
            if len(named) > 1:
                choices.note(f"`{ours}` is {named[0].name}; it could also be {named[1].name}.")
            return
    moving = [column for column in candidates if column.says("pick start depart")]
    if not choices.take(ours, _earliest(moving or candidates)):
        raise choices.cannot_tell(f"the time `{ours}`", ours)
    choices.note(f"`{ours}` is a guess: {choices.chosen[ours][0].name}.")


def _guess_later(choices: Choices, ours: str, first: Profile) -> None:
    free = choices.free
    candidates = _bare(free) if first.kind == "number" else _written(free)
    if ours == "promised":
        candidates = [c for c in candidates if not c.says("pick prep ready")]
    for words in _WORDS[ours]:
        choices.take(ours, [column for column in candidates if column.says(words)])
    following = [c for c in candidates if c.kind == first.kind and not _lag(c, first) <= 0]
    if ours == "end":
        following = [c for c in candidates if c.kind == first.kind and not choices.has_shift]
    elif ours == "ready":
        cooking = [c for c in following if c.kind == "stamp" and _holds(c, "prep cook")]
        following = [column for column in cooking if not _holds(column, "start begin")]
    else:
        foreseen = [c for c in following if _holds(c, "estimat") or c.says("eta")]
        following = [c for c in foreseen if not _holds(c, "prep cook pick store restaurant")]
    if choices.take(ours, following):
        choices.note(f"`{ours}` is a guess: {following[0].name}.")


def _guess_elapsed_preparation(choices: Choices, created: Profile) -> None:
    """Such as 00:12:00, which is no time of day if orders come at noon."""
    if typical_gap(created.seconds % DAY) > 2 * _SHORTLY:
        elapsed = [
            column
            for column in choices.free
            if column.kind == "clock" and _holds(column, "prep cook")
            if typical_gap(column.seconds) < HOUR and max(column.cells).count(":") == 2
        ]
        if choices.take("ready", elapsed):
            choices.keys.setdefault("after_created", []).append("ready")


def _holds(column: Profile, parts: str) -> bool:
    """For headers whose words run together."""
    return any(part in plain(column.header) for part in parts.split())


def _day_columns(choices: Choices, clock: Profile) -> list[Profile]:
    """What gives a clock time its day: a date, a date's parts, or a day's number."""

    def best(columns: list[Profile]) -> list[Profile]:
        return sorted(columns, key=lambda c: -len({*c.words} & {*clock.words}))[:1]

    if dates := [column for column in choices.free if column.kind == "date"]:
        return best(dates)
    weekday = best([c for c in choices.free if is_weekday(c.header) and c.says("day weekday dow")])
    counts = [
        column
        for column in choices.free
        if column.is_count and not is_weekday(column.header) and column.typical <= LAST_DAY_NUMBER
    ]
    day = best(
        [c for c in counts if c.says("day date dom") and not c.says("is hour time part per")]
    )
    month, year = (
        best([c for c in counts if c.says(word) and not c.says("day")])
        for word in ("month", "year")
    )
    if day and month:
        choices.log["date_order"] = "month-first"
        return year + month + day
    if day and weekday and _several_weekdays(*day, *weekday):
        choices.note(
            f"{day[0].name} falls on several weekdays, so the log covers months that it does not "
            "name. Days are told apart by both: day 309 is the 9th of a month that begins on "
            "weekday 3. Months that begin on the same weekday are taken as one."
        )
        return day + weekday
    named = [column for column in choices.free if column.names_weekdays]
    return day or best([column for column in weekday if column.is_count] + named)


def _several_weekdays(day: Profile, weekday: Profile) -> bool:
    pairs = {pair for pair in zip(day.cells, weekday.cells, strict=True) if all(pair)}
    return len(pairs) > len({number for number, _ in pairs})


def _offer_the_rest(choices: Choices, created: Profile) -> None:
    """Name the unused times, whatever their language, with what tells them apart."""
    lacking = [name for name in ("ready", "promised") if name not in choices.chosen]
    lags = {column.name: _lag(column, created) / 60 for column in _written(choices.free)}
    told = [f"{name} ({lag:+.0f})" for name, lag in lags.items() if abs(lag) < DAY / 60]
    if told and (lacking or any(lag < 0 for lag in lags.values())):
        names = " or ".join(f"`{name}`" for name in (*lacking, "created"))
        choices.note(
            f"unused times, with their typical minutes after creation: {', '.join(told)}. "
            f"If one is {names}, or an outcome such as `observed_delivered`, map it under "
            "claims.columns."
        )
