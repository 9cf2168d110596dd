"""Whether what was read makes sense as a city's deliveries.

A wrong column or unit usually reads without fault. It shows only in the result: trips of 30 m, a
day's orders within five seconds, a queue that never stops growing. All such judgements are here.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..model import Columns
from ..units import DAY, HOUR, format_clock
from .contents import Doubt, Tables
from .fields import lookalikes, plain, says

if TYPE_CHECKING:
    from .table import Table

_SHORTEST_TRIP, _LONGEST_TRIP = 100.0, 100_000.0  # metres, for the median
_FAR_FROM_ORIGIN = 100_000.0  # metres; a local plane has its origin in or near the city
_SHORTEST_SPAN = 60.0
_FASTEST_BARE_SPEED = 9.0  # m/s; bicycles in km/h are above it, and few couriers in m/s
_MANY = 20  # claims; with fewer, shares say nothing
_DAYTIME = (9, 21)  # the hours within which the middle of a day's demand lies
_LONG_WAIT = 600.0
_FEWEST_IN_AN_HOUR = 5


def trip_lengths(claims: Columns) -> np.ndarray:
    east, north = (claims[f"destination_{axis}"] - claims[f"source_{axis}"] for axis in "xy")
    return np.hypot(east, north)


def judge_tables(read: Tables, tables: "list[Table]") -> list[Doubt]:
    doubts = []
    for table in tables:
        columns = getattr(read, table.section.removeprefix("travel."))
        if table.kept.any():
            found = [Doubt(text) for _, text in lookalikes(table.fields, table.found, table.unused)]
            for judge in _JUDGES[table.section]:
                found += judge(read, table, columns)
            doubts += [Doubt(f"{table.short_name}: {text}", keys) for text, keys in found]
    return doubts


def _plane(read: Tables, table: "Table", columns: Columns) -> Iterator[Doubt]:
    place = (*table.fields.places, "")[0]
    x, y = (np.median(columns[place + axis]) for axis in "xy")
    is_far = max(abs(x), abs(y)) > _FAR_FROM_ORIGIN and f"{place}x" in table.found
    if is_far and read.projection is None and not table.settings.length_unit:
        yield Doubt(
            f"x and y lie around {x:,.0f}, {y:,.0f} and look projected. Taken as plain metres, "
            "Web Mercator or feet make every trip too long. Set log.crs to their system, such as "
            f'"EPSG:3857", or {table.section}.length_unit to "m" if they are true metres.',
            ("log.crs", f"{table.section}.length_unit"),
        )


def _trips(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    located = [name for name in table.found if name.endswith(("_x", "_lat"))]
    if len(located) < 2:
        return  # Places by id may be zones, within which a trip has no length.
    median = np.median(trip_lengths(claims))
    # A plane may be a warehouse floor.
    if read.projection and median < _SHORTEST_TRIP:
        size, cause = f"{median:.0f} m or less", "may be the same door"
    elif median > _LONGEST_TRIP:
        size, cause = f"{median / 1000:,.0f} km or more", "may not be places in one city"
    else:
        return
    source, destination = (table.header(name) or name for name in located)
    axis = "lat" if "source_lat" in table.found else "x"
    yield Doubt(
        f"half of the trips are {size}, so '{source}' and '{destination}' {cause}. "
        f"Set claims.columns.source_{axis} and the other places' columns to the right ones.",
        ("claims.columns.source", "claims.columns.destination"),
    )


def _span(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    span, is_ours = np.ptp(claims["created"]), plain(table.header("created")) == "created"
    # Hours or minutes of the day, and times written as 1745, all stay below 2400.
    has_unit = read.clock is not None or table.settings.time_unit
    may_be_minutes = not has_unit and claims["created"].max() <= 2400
    is_short = span < _SHORTEST_SPAN or may_be_minutes
    if is_short and span > 0 and len(claims["created"]) > 2 and not is_ours:
        yield Doubt(
            f"all claims are created within {span:.4g} s, so {table.label('created')} may be no "
            'time, or not in seconds. Set claims.time_unit to "s", "min" or "h", or name another '
            "column as claims.columns.created.",
            ("claims.columns.created", "claims.time_unit"),
        )


def _days(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    undated = read.clock is not None and read.started is None and read.day_number is None
    days = [header for header in table.unused if says(header, "day date weekday")]
    if undated and days:
        yield Doubt(
            f"claims are placed by their clock time alone, though there is a column '{days[0]}'. "
            f'If they are of several days, set claims.columns.created to ["{days[0]}", '
            f'"{table.header("created")}"]; if not, list it in claims.ignore.',
            ("claims.columns.created",),
        )


def _hours(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    """Demand that peaks at night, but by day if the times are in UTC."""
    created = claims["created"]
    if not (read.projection and read.started) or table.settings.written_in:
        return
    is_local = read.time_zone or len(read.started) == len("2024-03-05T09:00:00")
    if not is_local or len(created) < 10 * _MANY or np.ptp(created) < 2 * DAY:
        return
    middle = np.exp(2j * np.pi * (created + read.clock) / DAY).mean()
    as_written = np.angle(middle) / (2 * np.pi) * 24 % 24
    by_the_sun = (as_written + read.projection.lon / 15) % 24
    early, late = _DAYTIME
    if abs(middle) > 0.25 and early < by_the_sun < late and not early < as_written < late:
        yield Doubt(
            f"demand centres on {format_clock(round(as_written) * HOUR)}, which would be daytime "
            'there if the times are in UTC. If so, set claims.written_in = "UTC" and log.time_zone.'
        )


def _delays(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    for name in ("ready", "promised"):
        delays = claims.get(name, np.nan) - claims["created"]
        known = delays[np.isfinite(delays)]
        if len(known) and abs(median := np.median(known)) > 7 * DAY:
            yield Doubt(
                f"{table.label(name)} is typically {abs(median) / DAY:,.0f} days from creation. "
                f"Set claims.columns.{name} to another column, or list this one in claims.ignore.",
                (f"claims.columns.{name}",),
            )


def _repeats(read: Tables, table: "Table", claims: Columns) -> Iterator[Doubt]:
    count = len(claims["created"])
    if count < _MANY or np.ptp(claims["created"]) == 0:
        return
    # Sorting one mixed number is far quicker than sorting rows, and as good for a count.
    names = ("created", *table.fields.coordinates("x", "y"))
    mixed = sum(claims[name] * np.pi**power for power, name in enumerate(names))
    repeats = count - len(np.unique(mixed))
    if repeats > count / 20:
        yield Doubt(
            f"{repeats:,} of {count:,} claims have the time and places of another. If an order has "
            "a row for each item or offer, map its `id` and set claims.one_per_id, or choose rows "
            "with claims.where."
        )


def _speeds(read: Tables, table: "Table", couriers: Columns) -> Iterator[Doubt]:
    speeds = couriers.get("speed", np.empty(0))
    speeds = speeds[np.isfinite(speeds)]
    if len(speeds) and not table.settings.speed_unit and np.median(speeds) > _FASTEST_BARE_SPEED:
        (bare,) = table.cells.one(
            f"select bool_or(try_cast(replace({table.text('speed')}, ',', '.') as double) > 0) "
            "from cells"
        )
        if bare:
            yield Doubt(
                f"{table.label('speed')} is read in m/s, which makes {np.median(speeds) * 3.6:.0f} "
                'km/h typical. Set couriers.speed_unit to "km/h", "mph" or "m/s".',
                ("couriers.speed_unit",),
            )


_JUDGES = {
    "claims": (_plane, _trips, _span, _days, _hours, _delays, _repeats),
    "couriers": (_speeds,),
    "travel.places": (_plane,),
}


def hourly_waits(claims: Columns, share: float) -> tuple[np.ndarray, np.ndarray]:
    """When each hour of a run begins, and what this share of its claims wait for a courier at most.

    A claim waits only once its parcel is ready. Hours with a handful of claims are passed over,
    unless there are no others.
    """
    due = np.fmax(np.maximum(claims["created"], claims["ready"]), claims.get("deliver_after", 0))
    waits = np.maximum(np.fmin(claims["assigned"], claims["cancelled"]) - due, 0)
    known = np.isfinite(waits)
    hours, waits = due[known] // HOUR, waits[known]
    ordered = waits[np.lexsort((waits, hours))]
    hours, counts = np.unique(hours, return_counts=True)
    chosen = np.cumsum(counts) - counts + (share * (counts - 1)).round().astype(int)
    busy = counts >= min(_FEWEST_IN_AN_HOUR, counts.max(initial=0))
    return hours[busy] * HOUR, ordered[chosen][busy]


def judge_queue(claims: Columns, name: Callable[[float], str], interval: float | None) -> list[str]:
    """A real operation keeps up with its orders. A replay that does not has too little supply."""
    begins, waits = hourly_waits(claims, 0.5)
    # A wave of parcels that are all released at once has to queue.
    if waits.max(initial=0) < _LONG_WAIT + (interval or 0) or np.ptp(claims["created"]) == 0:
        return []
    worst = name(begins[waits.argmax()])
    return [
        f"A long queue builds up: in the hour from {worst}, half of the claims wait "
        f"{waits.max() / 60:.0f} min or more for a courier. If the real operation kept up, check "
        "the couriers' number, shifts, speed and max_claims, and the tables' time zones."
    ]
