"""A fleet that keeps up with a log, found by simulating its busiest hours."""

import math
from dataclasses import replace

import numpy as np

from ...logs.fields import CLAIMS
from ...logs.plausibility import hourly_waits
from ...model import Columns
from ...rows import take
from ...running import simulate
from ...scenario.scenario import Scenario
from ...units import DAY, HOUR

_RUSH = 4 * HOUR
_MOST_CLAIMS = 3000  # in a trial; a thinned rush needs more couriers a claim, never fewer
_PROMPT_SHARE, _PROMPT = 0.8, 120.0  # so many claims have a courier so soon after their tick
_STEP, _MOST_STEPS = 1.1, 20
_TIMES = ("created", "ready", "assigned", "cancelled")
_TRIAL = {"horizon": None, "warm_up": None, "travel.slowdowns": None}


def enough_couriers(scenario: Scenario) -> int:
    """The first of a rising series of fleets with which no hour of the rush builds up a queue."""
    rush, share = _rush_of(scenario)
    claims = rush.day().claims
    speed = np.mean([kind.speed or 0.0 for kind in scenario.types.values()])
    count, most = _busy_at_once(claims, float(speed)), len(claims["created"])
    for _ in range(_MOST_STEPS):
        if count >= most or _keeps_up(rush.with_overrides({"couriers.count": count})):
            break
        count = math.ceil(count * _STEP)
    return math.ceil(min(count, most) / share)


def _rush_of(scenario: Scenario) -> tuple[Scenario, float]:
    """The scenario with the claims of its busiest hours alone, and the share of those it has."""
    read, usable = scenario.as_read, scenario.tables.rows["claims"]
    assert read.claims is not None
    rows = np.flatnonzero(np.isin(read.rows["claims"], usable))
    created = read.claims["created"]
    due = np.fmax(created, read.claims.get("ready", created))[rows]
    times = np.sort(due)
    peak = times[np.argmax(np.searchsorted(times, times + HOUR) - np.arange(len(times)))]
    rows = rows[np.abs(due - peak - HOUR / 2) <= _RUSH / 2]
    kept = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_CLAIMS])
    rush = scenario.with_overrides(_TRIAL)
    claims = take(read.claims, kept)
    days_before = created[kept].min() // DAY * DAY
    claims |= {name: claims[name] - days_before for name in CLAIMS.times if name in claims}
    rush.as_read = replace(read, claims=claims, rows={"claims": read.rows["claims"][kept]})
    return rush.with_overrides({}), len(kept) / len(rows)


def _busy_at_once(claims: Columns, speed: float) -> int:
    """The busiest hour's work, with the way to each source taken as half the trip."""
    work = 1.5 * claims["trip"] / speed + claims["pickup_service"] + claims["dropoff_service"]
    due = np.maximum(claims["created"], claims["ready"])
    hours = np.unique(due // HOUR, return_inverse=True)[1]
    period = np.clip(np.ptp(due), HOUR / 4, HOUR)
    return max(math.ceil(np.bincount(hours, work).max() / period), 1)


def _keeps_up(scenario: Scenario) -> bool:
    result = simulate(scenario, "hungarian")
    claims = {name: result.claims[name].to_numpy() for name in _TIMES}
    interval = scenario.settings.dispatch_interval
    allowed = _PROMPT + (0 if isinstance(interval, str) else interval)
    return hourly_waits(claims, _PROMPT_SHARE)[1].max(initial=0) <= allowed
