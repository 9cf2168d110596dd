"""Settings that make no sense together, and scenarios past the limits."""

import numpy as np

from ..errors import InputError
from ..logs.contents import Tables
from ..model import Columns
from ..settings import Section
from ..units import DAY
from .generators import expected_arrivals
from .schema import ORIGINS, Settings
from .schema.claims import Arrivals
from .schema.money import Pay
from .schema.travel import OPEN_GROUND_KEYS, TRAVEL_TABLES, Travel

MOST_CLAIMS = 20_000_000
MOST_COURIERS = 2_000_000
MOST_TICKS = 20_000_000
LONGEST_RUN = 20 * 365 * 86_400.0

_GENERATOR_KEYS = {"arrivals", "until", "weekdays", "day_to_day"}
_RATE = "with `rate` or `hourly`"


def check_settings(settings: Settings, given: set[str], clock: float) -> None:
    """`given` names what Python supplied in place of a file: a table, a network or `travel`."""
    claims, couriers = settings.claims, settings.couriers
    _check_origin(claims, "claims", "claims" in given, ("file", "rate", "hourly"))
    _check_origin(couriers, "couriers", "couriers" in given, ORIGINS)
    if not claims.generated:
        places = (
            {"destination", "trip"} if claims.source.file else {"source", "destination", "trip"}
        )
        _refuse_unused(claims, "claims", _GENERATOR_KEYS | places, _RATE)
    if not couriers.generated:
        _refuse_unused(couriers, "couriers", _GENERATOR_KEYS | {"scale"}, _RATE)
    if couriers.count is not None or couriers.shifts is not None:
        _refuse_unused(couriers, "couriers", {"shift"}, f"to a table, or {_RATE}")
    if couriers.file or "couriers" in given:
        if couriers.shift and couriers.shift.value is None:
            raise InputError('couriers.shift: with a table, give one length, such as "8h".')
        _refuse_unused(couriers, "couriers", {"place"}, "for generated couriers")
    on_streets = settings.travel.on_roads or "network" in given
    _check_travel(settings.travel, given)
    has_places = on_streets or settings.travel.places is not None
    if _needs_area(settings) and settings.area is None and not has_places:
        raise InputError(
            'generated places need an area. Add [area] with width = "10km" and height = "10km".'
        )
    if settings.horizon is not None and settings.warm_up >= settings.horizon:
        raise InputError("warm_up: it must be shorter than the horizon.")

    check_span(settings, settings.horizon or 0.0, "the horizon")
    fleet = (couriers.count or 0) + sum(shift.count for shift in couriers.shifts or [])
    _check_count(fleet, MOST_COURIERS, "couriers")
    for name, spec, most in (
        ("claims", claims, MOST_CLAIMS),
        ("couriers", couriers, MOST_COURIERS),
    ):
        if spec.generated:
            until = settings.arrivals_end(spec)
            if until == np.inf:
                raise InputError(f"{name}: arrivals never end. Add a `horizon`, or `{name}.until`.")
            if spec.day_to_day:
                check_span(settings, until, f"{name}.until")
            starts = [clock + DAY * day for day in range(7 if spec.weekdays else 1)]
            _check_count(max(expected_arrivals(spec, at, until) for at in starts), most, name)


def check_tables(settings: Settings, tables: Tables) -> None:
    """What can be checked only once they are read."""
    claims, kitchens = tables.claims or {}, settings.kitchens
    if claims:
        _check_count(len(claims["created"]) * settings.claims.scale, MOST_CLAIMS, "claims")
    if "source_id" in tables.sites.get("claims.destination", {}):
        without = "where claims.destination.file has no `source_id`"
        _refuse_unused(settings.claims, "claims", {"trip"}, without)
    if kitchens.cooks is None and "cooks" not in tables.sites.get("claims.source", {}):
        _refuse_unused(kitchens, "kitchens", {"tells"}, "with `cooks`")
    if settings.claims.preparation is None:
        _refuse_unused(kitchens, "kitchens", {"spread"}, "with claims.preparation")
        if "ready" not in claims and "preparation" not in tables.sites.get("claims.source", {}):
            when = "to claims that take time to prepare. Add claims.preparation"
            _refuse_unused(kitchens, "kitchens", set(type(kitchens).model_fields), when)


def check_offers(settings: Settings, pays: list[Pay | None]) -> None:
    if settings.offers and not any(pay and pay.by_the_claim for pay in pays):
        when = "to couriers with a `per_claim` or `per_km` in couriers.pay"
        _refuse_unused(settings.offers, "offers", {"least_hourly"}, when)


def _needs_area(settings: Settings) -> bool:
    claims, start = settings.claims, settings.couriers.place
    any_way = claims.trip and not (claims.destination.hot_spots or claims.destination.sites)
    placed = claims.source.file and (claims.destination.file or any_way)
    return bool((claims.generated and not placed) or (start and not start.file))


def _check_travel(travel: Travel, given: set[str]) -> None:
    if travel.function and "travel" not in given:
        raise InputError(
            "travel.function: the times came from a Python function, which no file holds. "
            "Give it again, as in desim.load_scenario(PATH, travel=function)."
        )
    for name in TRAVEL_TABLES:
        if (spec := getattr(travel, name)) and bool(spec.file) == (name in given):
            raise InputError(f"travel.{name}: give either a `file` or a DataFrame.")
    if travel.matrix and not travel.places:
        raise InputError(
            "travel.matrix needs travel.places, a table of each `id` with `x` and `y` or `lat` "
            "and `lon`. Rough positions will do."
        )
    grounds = [key for key in ("network", "aisles", "matrix", "function") if getattr(travel, key)]
    grounds = sorted({*grounds, *given & {"network"}}, reverse=True)
    if len(grounds) > 1:
        raise InputError(f"travel: give `{grounds[0]}` or `{grounds[1]}`, not both.")
    if grounds:
        without = "without a network" if not travel.stated else f"without a {grounds[0]}"
        _refuse_unused(travel, "travel", OPEN_GROUND_KEYS, without)


def _check_origin(spec: Arrivals, name: str, as_frame: bool, origins: tuple[str, ...]) -> None:
    chosen = [key for key in origins if getattr(spec, key) is not None] + ["a DataFrame"] * as_frame
    if len(chosen) != 1:
        found = f"it has {' and '.join(chosen)}" if chosen else "it has none"
        raise InputError(f"{name}: give just one of {', '.join(origins)}; {found}.")


def _refuse_unused(section: Section, name: str, keys: set[str], when: str) -> None:
    for key in sorted(keys):
        if getattr(section, key) != type(section).model_fields[key].default:
            raise InputError(f"{name}.{key} would have no effect: it applies only {when}.")


def _check_count(count: float, most: int, name: str) -> None:
    if not count <= most:
        raise InputError(
            f"{name}: {count:,.0f} {name} is past the limit of {most:,}. "
            "Ask for fewer, or shorten the run."
        )


def check_span(settings: Settings, seconds: float, cause: str) -> None:
    if not seconds <= LONGEST_RUN:
        raise InputError(
            f"{cause} makes the run {seconds / (365 * 86_400):,.4g} years long, past the limit of "
            f"{LONGEST_RUN / (365 * 86_400):g}. Check the units, or set a shorter `horizon`."
        )
    interval = settings.dispatch_interval
    if not isinstance(interval, str) and seconds / interval > MOST_TICKS:
        raise InputError(
            f"dispatch_interval: a tick every {interval:g} s for {seconds:,.0f} s ({cause}) is "
            f'past the limit of {MOST_TICKS:,} ticks. Lengthen it, use "on_arrival", or run less.'
        )


def check_open_ended(
    settings: Settings, claims: Columns, couriers: Columns, later_shifts: np.ndarray
) -> None:
    """Without a horizon, the data sets the run's length. This is a floor on it."""
    if settings.horizon is not None or not len(claims["created"]):
        return
    check_span(settings, claims["created"].max(), "the last claim's creation")
    if "deliver_after" in claims:
        check_span(settings, np.fmax.reduce(claims["deliver_after"], initial=0), "the last window")
    if len(couriers["start"]):
        work = claims["pickup_service"] + claims["dropoff_service"]
        work += claims["trip"] / couriers["speed"].min()
        check_span(settings, (claims["ready"] + work).max(), "the slowest delivery")
        last_start = later_shifts["start"].max(initial=couriers["start"].max())
        needed = np.minimum(last_start, claims["cancel_at"].max())
        check_span(settings, needed, "the last shift's start")
