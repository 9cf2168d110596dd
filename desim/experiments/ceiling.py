"""The ceiling: what would be delivered if a free courier stood at every source."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..behaviours import behaviours_of
from ..compiled import kernel
from ..engine.cast import GrowingCast
from ..engine.clock import Ticks
from ..gamble import Assignment
from ..model import (
    COURIER,
    DROPOFF,
    NO_STOP,
    PICKUP,
    TOLERANCE,
    Columns,
    Place,
    Rules,
    record,
)
from ..routing.timing import Stand, reach, serve
from ..running import simulate
from ..scenario.day import Day
from ..scenario.scenario import Scenario
from ..scenario.schema.couriers import CourierType
from ..scenario.windows import WINDOW, is_scheduled
from ..travel.ground import free_leg
from ..travel.traffic import Traffic
from .playing import played

_GIVEN = (
    *("source_x", "source_y", "source_node", "destination_x", "destination_y", "destination_node"),
    *("ready", "pickup_service", "dropoff_service", "dropoff_travel"),
)
_LIMITS = [("weight", "capacity"), ("weight", "max_weight"), ("trip", "range")]
_LIMITS += [("volume", "max_volume")]
_ERRAND = record(
    **dict.fromkeys((*_GIVEN, "assigned", "opens", "pickup_begins", "picked_up", "delivered"), "f8")
)


def earliest_deliveries(scenario: Scenario, seed: int) -> Columns:
    """When each claim is created and, at best, begun and delivered; NaN if it cannot be.

    A claim is assigned at its first tick, to a courier of the quickest type that may carry it.
    """
    day = _with_newcomers(scenario, seed) if scenario.processes else scenario.day(seed)
    claims, horizon = day.claims, day.horizon or math.inf
    errands = np.zeros(len(claims["created"]), _ERRAND)
    for name in _GIVEN:
        errands[name] = claims[name]
    errands["assigned"], errands["opens"] = (
        claims["created"],
        np.fmax(claims.get("deliver_after", 0), 0),
    )
    if day.interval is not None:
        ticks: Any = Ticks(day.interval)
        errands["assigned"] = ticks.time(ticks.next_index(claims["created"]))
    seen = (errands["assigned"] <= claims["cancel_at"]) & (errands["assigned"] < horizon)

    binding = _limits_bind(scenario, day)
    best, courier = np.full(len(errands), np.nan), np.zeros(1, COURIER)
    for index, kind in enumerate(scenario.types.values()):
        most = partial(_most, day, index, kind)
        courier["type"], courier["speed"] = index, most("speed")
        courier["drag"] = day.ground.drag(courier["type"], courier["speed"])
        # On stated times a way through other stops can beat the direct one, by any amount.
        direct = not (scenario.settings.travel.stated and most("max_claims") > 1)
        errands["dropoff_travel"] = claims["dropoff_travel"] * direct
        _time_errands(day.ground.tables(1), day.traffic, day.rules, courier, errands)
        possible = seen & (claims["allowed_types"] >> index & 1 == 1) & (most("max_claims") > 0)
        for column, limit in _LIMITS:
            if column in claims and limit in day.couriers:
                possible &= claims[column] <= most(limit) + TOLERANCE
        possible &= (errands["delivered"] <= horizon) & _in_time(day, errands, binding)
        best = np.fmin(best, np.where(possible, errands["delivered"], np.nan))
    windows = {name: claims[name] for name in WINDOW if "deliver_after" in claims}
    times = {"created": claims["created"], "begun": errands["pickup_begins"], "delivered": best}
    return times | windows


def _with_newcomers(scenario: Scenario, seed: int) -> Day:
    """With what the processes bring when nothing is assigned, and none of the delay they cause."""
    state = played(scenario, seed, lambda _: Assignment())
    cast = state.cast
    assert isinstance(cast, GrowingCast)
    day = cast.as_played(state.world)
    unheld = [cast.claim_column(number, "ready") for number in range(len(day.claims["ready"]))]
    return replace(day, claims=day.claims | {"ready": np.minimum(day.claims["ready"], unheld)})


def _most(day: Day, index: int, kind: CourierType, key: str) -> float:
    """A type's speed or limit: that of its best courier, since a table may give each their own."""
    own, usual = day.couriers[key][day.couriers["type"] == index], getattr(kind, key)
    return own.max() if len(own) else math.inf if usual is None else usual


def _limits_bind(scenario: Scenario, day: Day) -> bool:
    """Limits bind plans. They bind the outcome only on a day that goes as planned."""
    limits = day.claims["pickup_by"], day.claims["deliver_by"], _longest_aboard(day)
    uncertain = scenario.processes or scenario.settings.uncertainty.model_dump(
        exclude_defaults=True
    )
    if uncertain or any(behaviours_of(scenario)) or np.isinf(np.concatenate(limits)).all():
        return False
    return simulate(scenario, "greedy", day.seed).info.exact


def _in_time(day: Day, errands: np.ndarray, binding: bool) -> np.ndarray:
    claims = day.claims
    in_time = errands["pickup_begins"] <= claims["withdraw_at"]
    if binding:
        in_time &= errands["picked_up"] <= claims["pickup_by"] + TOLERANCE
        in_time &= errands["delivered"] <= claims["deliver_by"] + TOLERANCE
        aboard = errands["delivered"] - errands["picked_up"]
        in_time &= is_scheduled(claims) | (aboard <= _longest_aboard(day) + TOLERANCE)
    return in_time


def _longest_aboard(day: Day) -> np.ndarray:
    return day.claims.get("max_aboard", np.array([day.rules.max_aboard]))


@kernel
def _time_errands(
    ground: Any, traffic: Traffic, rules: Rules, courier: np.ndarray, errands: np.ndarray
) -> None:
    for errand in errands:
        source = Place(errand.source_x, errand.source_y, int(errand.source_node))
        target = Place(errand.destination_x, errand.destination_y, int(errand.destination_node))
        stand = Stand(source, errand.assigned, NO_STOP, 0.0, 0.0)
        visit = reach(traffic, rules, stand, source, PICKUP, 0.0, errand.ready)
        stand = serve(rules, visit, source, PICKUP, errand.pickup_service)
        errand.pickup_begins, errand.picked_up = visit.started, stand.time
        leg = free_leg(ground, courier[0], source, target)[0] * errand.dropoff_travel
        visit = reach(traffic, rules, stand, target, DROPOFF, leg, errand.opens)
        errand.delivered = serve(rules, visit, target, DROPOFF, errand.dropoff_service).time
