"""Fitting a scenario's generators to a log, and checking them on days that are held out."""

import copy
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...logs.dates import EPOCH
from ...logs.fields import CLAIMS
from ...logs.time_zones import local_times, wall_seconds
from ...model import Columns
from ...rows import both_ends, take
from ...scenario.parsing import apply_overrides, validate
from ...scenario.scenario import Scenario
from ...scenario.supply import courier_types
from ...units import DAY, format_clock
from ..days import Days
from ..propose.result import Proposal
from ..propose.run import is_scenario, replay_of
from .demand import Demand, hours_covered
from .generators import fit_claims, fit_couriers, fit_ground, fit_vehicles
from .measured import measure
from .orders import orders_of
from .result import Fit
from .week import fit_week

FEWEST_CLAIMS = 30
_HELD_OUT_EVERY = 4  # days; it shares no factor with the week
_DAYS_FOR_A_WEEK = 9
_GENERATED_CLAIMS, _MOST_SEEDS = 30_000, 1500
_MARGIN = 300.0  # metres around the log's places
_OF_THE_LOG = ("log", "clock", "started", "origin", "area", "name", "description")


def fit_log(
    source: str | Path | Scenario,
    couriers: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Fit:
    """Fit generators to a raw log, or to the tables of a scenario, whose other settings stay."""
    replay = replay_of(source, couriers, overrides)
    if not is_scenario(source):
        _measure_into(replay, overrides or {})
    tables, settings = replay.tables, validate(replay.keys)
    if tables.claims is None or len(tables.claims["created"]) < FEWEST_CLAIMS:
        raise InputError(f"{source}: a fit needs a log of at least {FEWEST_CLAIMS} claims.")
    corner, size = _frame(tables.claims)
    local = local_times(tables)
    local += 0.0 if settings.clock is None else settings.clock - (tables.clock or 0.0)
    day_starts = wall_seconds(settings.log.day_starts or "00:00")
    days = _split(_moved(tables.claims, corner), local, day_starts)
    whole, fitted, held_out, opening, length = days

    keys = {key: copy.deepcopy(v) for key, v in replay.keys.items() if key not in _OF_THE_LOG}
    fit = Proposal({"clock": format_clock(opening), **keys}, notes=list(replay.notes))
    fit.comments = {k: v for k, v in replay.comments.items() if k.startswith("couriers.")}
    fit.comments[""] = "Fitted to a log. Each seed gives another day like the log's."
    fit.comments["claims.hourly"] = "Claims an hour, from midnight. `scale = 1.2` adds a fifth."
    fit_ground(fit, tables, corner, size)
    if tables.couriers is not None:
        starts = tables.couriers["start"] + local[0] - tables.claims["created"][0]
        fit_couriers(fit, _moved(tables.couriers, corner), starts, (opening, length), size)
        fit_vehicles(fit, courier_types(settings.couriers, tables.couriers), tables.couriers)
    trial = Proposal(copy.deepcopy(fit.keys)) if held_out else fit
    fit_claims(fit, whole, length, size)
    if tables.started and whole.days >= _DAYS_FOR_A_WEEK:
        day = (local - day_starts) // DAY
        week = fit_week(local, day, ((day + EPOCH.weekday()) % 7).astype(int))
        fit.keys["claims"] |= week.keys()
        fit.comments["claims.weekdays"] = "Seed 0 is a Monday, seed 1 a Tuesday, and so on."
    if held_out:
        fit_claims(trial, fitted, length, size)
    return Fit(fit, whole, fitted, held_out, _generate(trial.scenario(), fitted, opening, length))


def _measure_into(replay: Proposal, overrides: Mapping[str, Any]) -> None:
    """What the log's outcomes show directly takes the place of assumptions."""
    if not (replay.tables.record or {}).keys() & set(CLAIMS.observed):
        return
    scenario = replay.scenario()
    measures = measure(orders_of(scenario, Days(scenario, replay=True))[0], scenario, overrides)
    replay.keys = apply_overrides(replay.keys, measures.keys)
    replay.notes = [note for note in replay.notes if note.partition(":")[0] not in measures.keys]
    for each in measures.settings:
        replay.explain(each.key, f"Measured. {each.meaning}: {each.value}.")


def _frame(claims: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The south-west corner and the size of the area, which leaves out the rarest outliers."""
    low, high = np.quantile(both_ends(claims), [0.0005, 0.9995], axis=0)
    return np.floor(low - _MARGIN), np.ceil(high - low + 2 * _MARGIN)


def _moved(table: Columns, corner: np.ndarray) -> Columns:
    shifts = {"x": corner[0], "y": corner[1]}
    return {
        name: column - shifts[axis] if (axis := name.rpartition("_")[2]) in shifts else column
        for name, column in table.items()
    }


def _split(
    claims: Columns, local: np.ndarray, day_starts: float
) -> tuple[Demand, Demand, Demand | None, float, float]:
    """All days, those to fit and to hold out for the check, and a day's start and length."""
    first, last = local.min() // 60 * 60, local.max() // 60 * 60 + 60
    if last - first <= DAY:
        only = Demand(claims, local, hours_covered(first, last), 1)
        return only, only, None, first, last - first
    days, day_of = np.unique((local - day_starts) // DAY, return_inverse=True)
    begins = days * DAY + day_starts
    held = np.arange(1, len(days) + 1) % min(_HELD_OUT_EVERY, len(days)) == 0

    def part(chosen: np.ndarray) -> Demand:
        rows = chosen[day_of]
        begin, end = (np.clip(begins[chosen] + since, first, last) for since in (0, DAY))
        return Demand(take(claims, rows), local[rows], hours_covered(begin, end), int(chosen.sum()))

    whole, fitted = part(held | ~held), part(~held)
    # Holding days out must not leave the fit blind to some of the hours, or nearly empty.
    if len(fitted.local) < FEWEST_CLAIMS / 2 or np.any(
        (fitted.covered < 0.25) & (part(held).hourly > 0)
    ):
        return whole, whole, None, day_starts, DAY
    return whole, fitted, part(held), day_starts, DAY


def _generate(scenario: Scenario, fitted: Demand, clock: float, length: float) -> Demand:
    seeds = min(math.ceil(_GENERATED_CLAIMS * fitted.days / len(fitted.local)), _MOST_SEEDS)
    whole_day = scenario.with_overrides({"horizon": None, "uncertainty": None})
    days = [whole_day.day(seed).claims for seed in range(seeds)]
    claims = {name: np.concatenate([day[name] for day in days]) for name in days[0]}
    covered = hours_covered(np.array(clock), np.array(clock + length)) * seeds
    return Demand(claims, claims["created"] + clock, covered, seeds)
