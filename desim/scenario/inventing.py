"""A day that agrees with all that a dispatcher knows, and is invented beyond that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..logs.fields import CLAIMS
from ..model import Columns
from ..rows import take
from ..units import HOUR
from .day import Day
from .demand import SERVICES, complete_claims
from .draws import stream
from .scenario import Scenario

_RECENT, _SHORTEST_SAMPLE = HOUR, HOUR / 4
_REDRAWS = 12


class Knowledge(NamedTuple):
    now: float
    day: Day  # for its rules, ground and the like
    claims: Columns  # those so far, as stated
    waiting: np.ndarray  # for each of them
    waited_until: np.ndarray  # its assignment or cancellation; NaN while it waits
    cancelled: np.ndarray
    picked_up: np.ndarray
    seen: np.ndarray  # false for a request that never became an order
    not_ready: np.ndarray  # the numbers of those whose courier is waiting for the parcel
    couriers: Columns
    shown: np.ndarray  # which of the couriers the dispatcher knows of


def invent_day(known: Knowledge, scenario: Scenario, seed: int, ahead: float) -> Day:
    """Claims like those of the last hour keep coming, at that hour's rate, for `ahead` seconds."""
    day, now, rng = known.day, known.now, stream(seed, "imagination")
    horizon = day.horizon if day.horizon is not None and day.horizon <= now + ahead else None
    stated = _with_future(known, min(now + ahead, horizon or np.inf), rng)
    claims = _with_draws(stated, known, scenario, rng)
    expected = {name: stated[name] for name in ("ready", "cancel_at", *SERVICES)}
    slowdowns = day.traffic.slowdowns[day.traffic.slowdowns["start"] <= now]
    steady = (
        bool((day.traffic.hourly == 1).all() and not len(slowdowns)) and day.traffic.by_pair is None
    )
    later_shifts = day.later_shifts.copy()
    later_shifts["no_show"] = False
    return replace(
        day,
        later_shifts=later_shifts,
        seed=int(rng.integers(2**63)),
        claims=claims,
        expected=expected,
        couriers=_known_couriers(known),
        traffic=day.traffic._replace(steady=steady, slowdowns=slowdowns),
        horizon=horizon,
        after_horizon=0,
    )


def _with_future(known: Knowledge, until: float, rng: np.random.Generator) -> Columns:
    past, now = known.claims, known.now
    recent = np.flatnonzero(known.seen & (past["created"] > now - _RECENT))
    rate = len(recent) / np.clip(now, _SHORTEST_SAMPLE, _RECENT)
    created = np.sort(until - rng.uniform(0, until - now, rng.poisson(rate * (until - now))))
    created = created[created < until]
    models = rng.choice(recent, len(created)) if len(recent) else recent
    future = take(past, models)
    future |= {
        name: created + (past[name] - past["created"])[models]
        for name in CLAIMS.times
        if name in past
    }
    future["id"] = np.array([f"imagined-{count}" for count in range(len(created))], object)
    blank = ("refused_by", "planned_pickup")
    return {name: np.concatenate([past[name], future[name]]) for name in past if name not in blank}


def _with_draws(
    stated: Columns, known: Knowledge, scenario: Scenario, rng: np.random.Generator
) -> Columns:
    """Draw what is hidden, again and again where the draw contradicts what has been seen."""
    settings, now, past = scenario.settings, known.now, len(known.waiting)
    noise = settings.uncertainty.model_copy(update={"preparation": known.day.spreads.preparation})
    settings = settings.model_copy(update={"uncertainty": noise})
    drawn = [name for name in SERVICES if getattr(settings.claims, name)]
    hidden = [] if "service" in settings.reveal else drawn
    hidden += [] if "patience" in settings.reveal else ["cancel_at"]
    given = {name: column for name, column in stated.items() if name not in hidden}
    count = len(stated["created"])
    waits, blocked = np.pad(known.waiting, (0, count - past)), np.zeros(count, bool)
    blocked[known.not_ready] = True

    def draw(rows: np.ndarray) -> Columns:
        part = take(given, rows)
        part = complete_claims(part, settings, int(rng.integers(2**63)))[0]
        if "cancel_at" in hidden and settings.claims.patience is None:
            since = np.maximum(part["created"], now)
            part["cancel_at"] = since + rng.exponential(size=len(rows)) * _mean_patience(known)
        return part

    claims = draw(np.arange(count))
    for name, concerned in (("cancel_at", waits), ("ready", blocked)):
        for _ in range(_REDRAWS):
            wrong = np.flatnonzero(concerned & (claims[name] < now))
            if not len(wrong):
                break
            claims[name] = claims[name].copy()
            claims[name][wrong] = draw(wrong)[name]
        claims[name] = np.where(concerned, np.maximum(claims[name], now), claims[name])
    claims["withdraw_at"] = np.where(claims["withdraw_at"] < now, np.inf, claims["withdraw_at"])
    claims["cancel_at"][:past][known.cancelled] = known.waited_until[known.cancelled]
    claims["ready"][:past][known.picked_up] = stated["ready"][:past][known.picked_up]
    return claims


def _mean_patience(known: Knowledge) -> float:
    """An estimate from the cancellations so far, where patience comes from a table."""
    waited = np.fmin(known.waited_until, known.now) - known.claims["created"]
    cancelled = (known.cancelled & known.seen).sum()
    return float(waited.sum() / cancelled) if cancelled and known.day.impatient else np.inf


def _known_couriers(known: Knowledge) -> Columns:
    """They keep their numbers, so the rows of those in between are there, blank and off duty."""
    shown = np.flatnonzero(known.shown)
    rows = np.arange(shown.max(initial=-1) + 1)
    unknown = ~known.shown[rows]
    couriers = {
        name: column[np.where(unknown, shown[:1], rows)] for name, column in known.couriers.items()
    }
    couriers["id"][unknown] = [f"unknown-{number}" for number in rows[unknown]]
    couriers["start"][unknown] = couriers["end"][unknown] = 0.0
    couriers["no_show"] &= ~unknown & (couriers["start"] <= known.now)
    return couriers
