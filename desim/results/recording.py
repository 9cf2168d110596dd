"""From a finished simulation to its result: four tables, as columns and as DataFrames."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..engine.simulation import TICK_COLUMNS, Simulation
from ..errors import DispatcherError
from ..model import (
    DELIVERED,
    HORIZON,
    IN_PROGRESS,
    REASONS,
    REPOSITION,
    STATUSES,
    STOP_KINDS,
    Columns,
)
from ..scenario.day import Day
from .metrics import Period, courier_totals, measure, measure_timing
from .result import Result, RunInfo

if TYPE_CHECKING:
    import pandas as pd

_OUTCOMES = ("assigned", "picked_up", "delivered", "cancelled")
_HANDLING = ("last_assigned", "moves", "refusals", "batch", "arrival_distance")
_CLAIM_FACTS = (
    *("source_x", "source_y", "destination_x", "destination_y", "trip", "weight", "priority"),
    *("ready", "pickup_by", "deliver_by", "promised", "cancel_at"),
    *("pickup_service", "dropoff_service", "pickup_travel", "dropoff_travel"),
    *("source_id", "courier_types"),
)
_COURIER_FACTS = (
    *("type", "start", "end", "x", "y", "speed", "max_claims", "capacity", "max_weight", "range"),
    "no_show",
)
_LEG_COLUMNS = (
    *("courier", "claim", "kind", "served"),
    *("departed", "arrived", "entered", "started", "finished", "left"),
    *("from_x", "from_y", "to_x", "to_y", "from_node", "to_node", "distance", "aboard", "load"),
)


class Recorded(NamedTuple):
    """The tables with numbers in place of ids and names, which is all that metrics need."""

    claims: Columns
    couriers: Columns
    legs: Columns
    ticks: Columns
    period: Period


def result_of(simulation: Simulation) -> Result:
    """The result of a simulation that has been stepped to its end."""
    if not simulation.over:
        raise DispatcherError("the run has not reached its end, so it has no result")
    day, scenario, recorded = simulation.day, simulation.scenario, _record(simulation)
    notes = list(scenario.tables.notes)
    if day.after_horizon:
        notes.append(f"{day.after_horizon:,} claims are created after the horizon, and left out.")
    info = RunInfo(
        scenario.name,
        simulation.name,
        day.seed,
        recorded.period.end,
        day.clock,
        scenario.tables.started,
        scenario.projection,
        day.exact,
        notes,
    )
    metrics = measure(recorded.claims, recorded.couriers, day.type_names, recorded.period)
    timing = measure_timing(recorded.ticks)
    return Result(
        info, scenario.settings, metrics, timing, partial(_labelled, recorded, day), scenario
    )


def _labelled(recorded: Recorded, day: Day, table: str) -> "pd.DataFrame":
    labels = {"claim": day.claim_ids, "courier": day.courier_ids, "type": day.type_names}
    return _as_frame(table, getattr(recorded, table), labels)


def _record(simulation: Simulation) -> Recorded:
    day, fates = simulation.day, simulation.world.fates
    claims = {name: fates[name].copy() for name in ("status", "courier")}
    claims["created"] = day.claims["created"]
    claims |= {name: fates[name].copy() for name in _OUTCOMES}
    reasons = np.where(claims["status"] == IN_PROGRESS, HORIZON, fates["reason"])
    claims["reason"] = np.where(claims["status"] == DELIVERED, -1, reasons)
    claims |= {name: fates[name].copy() for name in _HANDLING}
    claims |= {name: day.claims[name] for name in _CLAIM_FACTS if name in day.claims}

    parts = simulation.leg_log
    legs = {name: np.concatenate([part[name] for part in parts]) for name in _LEG_COLUMNS}
    ticks = dict(
        zip(TICK_COLUMNS, np.reshape(simulation.tick_log, (-1, len(TICK_COLUMNS))).T, strict=True)
    )

    moments = [claims["created"], claims["cancelled"], legs["left"][legs["kind"] != REPOSITION]]
    end = day.horizon or max(np.fmax.reduce(times, initial=0.0) for times in moments)
    period = Period(simulation.scenario.settings.warm_up, float(end), day.horizon is not None)
    couriers = {name: day.couriers[name] for name in _COURIER_FACTS}
    couriers |= courier_totals(claims, day.couriers, legs, period)
    return Recorded(claims, couriers, legs, ticks, period)


def _as_frame(table: str, columns: Columns, labels: Columns) -> "pd.DataFrame":
    """`labels` holds the ids of the claims and couriers, and the names of the types."""
    import pandas as pd

    names: dict[str, Any] = {"status": STATUSES, "reason": REASONS, "kind": STOP_KINDS, **labels}
    data: dict[str, Any] = dict(columns)
    if table == "legs":
        order = np.argsort(columns["courier"], kind="stable")
        data = {name: column[order] for name, column in data.items()}
    elif table == "ticks":
        data |= {name: columns[name].astype(np.int64) for name in TICK_COLUMNS[1:-1]}
    else:
        data = {"id": pd.array(labels[table.removesuffix("s")], dtype="str"), **data}
    for name in names.keys() & data.keys():
        data[name] = pd.array(list(names[name]), dtype="str").take(data[name], allow_fill=True)
    return pd.DataFrame(data, copy=False)
