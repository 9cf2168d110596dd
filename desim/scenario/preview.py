"""What a scenario holds before it is run, and what is likely to surprise its author."""

from collections.abc import Iterator

import numpy as np

from ..display import aligned, distance, duration, printable
from ..model import MOST_MATRIX_PLACES
from ..rows import both_ends, take
from ..travel.matrix import Matrix
from ..units import DAY, WEEKDAYS, format_clock
from .day import Day
from .scenario import Scenario
from .shifts import is_worked

_SKIPPED_SHOWN = 5


def preview(scenario: Scenario, seed: int) -> str:
    day = scenario.day(seed)
    ticks = "on arrival" if day.interval is None else f"every {duration(day.interval)}"
    ground = "open ground"
    if scenario.on_streets:
        ground = f"streets with {len(scenario.ground.x):,} junctions"
    elif scenario.tables.matrix:
        ground = f"a matrix of {len(scenario.ground.x):,} places"
    elif scenario.settings.travel.function:
        ground = "a Python function"
    rows = [
        *_claims(scenario, day),
        *_couriers(day),
        ("Travel", ground),
        ("Dispatch", ticks),
        ("Horizon", duration(day.horizon) if day.horizon else "none"),
    ]
    notes, skipped = notes_on(scenario, day), take(scenario.tables.skipped, slice(_SKIPPED_SHOWN))
    for table, row, _, reason in zip(*skipped.values(), strict=True):
        notes.append(f"Skipped row {row} of the {table}: {reason}.")
    notes += _doubts(day)
    parts = [
        f"{printable(scenario.name)} is valid. With seed {seed}:",
        aligned([(label, printable(text)) for label, text in rows], left=2),
        "\n".join(f"Note: {printable(note)}" for note in notes),
    ]
    return "\n\n".join(filter(None, parts))


def notes_on(scenario: Scenario, day: Day) -> list[str]:
    """What was left out of the user's tables, or assumed about them."""
    notes = list(scenario.tables.notes)
    if scenario.settings.weekday or scenario.settings.has_weekdays:
        notes.append(f"The run starts on a {WEEKDAYS[scenario.weekday(day.seed)].title()}.")
    if scenario.tables.claims is not None and (scale := scenario.settings.claims.scale) != 1:
        how = "a random part of the table's" if scale < 1 else "the table's, and more like them"
        notes.append(f"With claims.scale = {scale:g}, the claims are {how}.")
    if day.after_horizon:
        notes.append(f"{day.after_horizon:,} claims are created after the horizon, and left out.")
    if scenario.settings.travel.stated and day.couriers["drag"].any():
        notes.append(
            f"The travel times hold for the fastest couriers, of {scenario.ground.speed * 3.6:.3g} "
            "km/h. Slower ones take longer in proportion."
        )
    if isinstance(ground := day.ground, Matrix):
        place = day.claims["source_node"] % MOST_MATRIX_PLACES
        within = place == day.claims["destination_node"] % MOST_MATRIX_PLACES
        if count := np.count_nonzero(within & ~ground.is_zone[place]):
            notes.append(
                f"{count:,} claims stay within a place for which the matrix has no time to itself, "
                "so they take only that of the straight line. For zones, add such rows."
            )
    return notes


def _claims(scenario: Scenario, day: Day) -> Iterator[tuple[str, str]]:
    claims = day.claims
    created = claims["created"]
    if not len(created):
        yield "Claims", "none"
        return
    first, last = (time_of_day(scenario, created[end]) for end in (0, -1))
    yield "Claims", f"{len(created):,}, from {first} to {last}"
    busiest = (np.searchsorted(created, created + 3600) - np.arange(len(created))).max()
    yield "Busiest hour", f"{busiest:,} claims"
    trips = claims["trip"]
    yield "Trips", f"median {distance(np.median(trips))}, longest {distance(trips.max())}"
    yield "Area", " by ".join(map(distance, np.ptp(both_ends(claims), axis=0)))
    services = [duration(claims[f"{stop}_service"].mean()) for stop in ("pickup", "dropoff")]
    yield "Mean service", f"{services[0]} at pickup, {services[1]} at drop-off"
    for label, column in (("Preparation", "ready"), ("Patience", "cancel_at")):
        spans = (claims[column] - created)[claims[column] < np.inf]
        if (spans > 0).any():
            yield label, f"median {duration(np.median(spans))}"


def _working_hours(day: Day) -> tuple[np.ndarray, np.ndarray]:
    shifts = day.shifts
    worked = is_worked(shifts)
    return np.sort(shifts["start"][worked]), np.sort(shifts["end"][worked])


def _couriers(day: Day) -> Iterator[tuple[str, str]]:
    start, end = _working_hours(day)
    count = f"{len(start):,}"
    if len(day.later_shifts):
        count = f"{len(day.courier_ids):,} in {count} shifts"
    on_shift = np.arange(1, len(start) + 1) - np.searchsorted(end, start, "right")
    yield "Couriers", f"{count}, at most {on_shift.max(initial=0):,} on shift at once"
    if len(day.type_names) > 1:
        counts = np.bincount(day.couriers["type"][day.working], minlength=len(day.type_names))
        yield "Types", ", ".join(map("{:,} {}".format, counts, day.type_names))


def _doubts(day: Day) -> Iterator[str]:
    claims = day.claims
    couriers = take(day.couriers, day.working)
    start, end = _working_hours(day)
    unattended = np.searchsorted(start, claims["cancel_at"], "right") <= np.searchsorted(
        end, claims["created"], "right"
    )
    if unattended.any():
        yield f"No courier is on shift while {unattended.sum():,} of the claims wait."
    suited = np.zeros(len(claims["created"]), bool)
    able = couriers["max_claims"] > 0
    heaviest = np.minimum(couriers["capacity"], couriers["max_weight"])
    for kind in np.unique(couriers["type"][able]):
        # For each claim, the longest range among the couriers who can carry it.
        own = np.flatnonzero(able & (couriers["type"] == kind))
        own = own[np.argsort(-heaviest[own])]
        farthest = np.r_[-1, np.maximum.accumulate(couriers["range"][own])]
        carriers = np.searchsorted(-heaviest[own], -claims["weight"], "right")
        allowed = claims["allowed_types"] >> kind & 1 == 1
        if "volume" in claims and "max_volume" in couriers:
            allowed &= claims["volume"] <= couriers["max_volume"][own].max()
        suited |= allowed & (claims["trip"] <= farthest[carriers])
    if len(start) and not suited.all():
        yield (
            f"No courier may take {(~suited).sum():,} of the claims, "
            "for their weight, volume or trip, or the types that they allow."
        )


def time_of_day(scenario: Scenario, seconds: float) -> str:
    shown = scenario.wall_clock.shown(seconds)
    days = int(shown // DAY)
    return format_clock(shown // 60 * 60) + (f" on day {days + 1}" if days else "")
