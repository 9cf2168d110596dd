"""From a finished simulation to its result: the tables, as columns and as DataFrames."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..display import duration
from ..engine.journal import Action
from ..engine.run import TICK_COLUMNS
from ..errors import DispatcherError
from ..logs.fields import CLAIMS
from ..logs.plausibility import judge_queue
from ..model import (
    DELIVERED,
    HORIZON,
    IN_PROGRESS,
    NO_DEPOT,
    REASONS,
    RETURNS,
    STATUSES,
    STOP_KINDS,
    Columns,
)
from ..rows import at, take
from ..scenario.day import Day
from ..scenario.preview import notes_on, time_of_day
from ..simulation import Simulation
from ..travel.function import ENDS, Function
from ..travel.plane import Plane
from ..travel.stated import StatedTimes
from .columns import (
    CLAIM_FACTS,
    COURIER_FACTS,
    HANDLING,
    LIMITS_IF_ANY,
    OPTIONAL_CLAIM_FACTS,
    OUTCOMES,
    OWN_TABLES,
    ROTA_TABLES,
    STREET_TABLES,
    TABLES,
)
from .contents import RunInfo
from .metrics import Period, count_reasons, courier_totals, measure, measure_timing, period_of
from .money import Terms
from .result import Result
from .shifts import breaks_of, shifts_of, whole_duty

if TYPE_CHECKING:
    import pandas as pd


class Recorded(NamedTuple):
    """The tables with numbers in place of ids and names, which is all that metrics need."""

    claims: Columns
    couriers: Columns
    legs: Columns
    ticks: Columns
    shifts: Columns | None
    breaks: Columns | None
    period: Period


def result_of(simulation: Simulation) -> Result:
    """The result of a simulation that has been stepped to its end."""
    if not simulation.over:
        raise DispatcherError("the run has not reached its end, so it has no result")
    state, scenario = simulation.run.state, simulation.scenario
    day = state.cast.as_played(state.world)
    recorded = _record(simulation, day)
    notes = notes_on(scenario, day)
    if scenario.tables.claims is not None:
        notes += judge_queue(recorded.claims, partial(time_of_day, scenario), day.interval)
        notes += _beside_the_log(recorded.claims)
    stated = scenario.settings.travel.stated
    info = RunInfo(
        scenario.name,
        simulation.name,
        day.seed,
        recorded.period.end,
        day.clock,
        scenario.tables.started,
        scenario.projection,
        not state.world.tally["surprised"].item(),
        notes,
        count_reasons(recorded.claims, recorded.period),
        0.0 if stated else simulation.world.plan.ground.least_stretch,
        scenario.tables.time_zone,
        scenario.wall_clock.changes(),
        simulation.process_names,
        sorted(state.journal.tables) if state.journal else [],
        scenario.ground.speed if stated else 0.0,
        [name for name in ROTA_TABLES if getattr(recorded, name)],
    )
    metrics = measure(
        recorded.claims, recorded.couriers, day.type_names, recorded.period, scenario.settings
    )
    timing = measure_timing(recorded.ticks)
    read = partial(_table, recorded, day, scenario.tables.skipped)
    if state.journal:
        read = partial(_with_journal, read, state.journal.actions, dict(state.journal.tables), day)
    return Result(info, scenario.settings, metrics, timing, read, scenario)


def _beside_the_log(claims: Columns) -> list[str]:
    real = claims.get("observed_delivered", np.nan) - claims["created"]
    if not (known := np.isfinite(real)).any():
        return []
    return [
        f"In the log, {known.mean():.1%} of these claims have a delivery, after "
        f"{duration(real[known].mean())} on average. `desim backtest` compares the two."
    ]


def _with_journal(
    read: Callable[[str], Any], actions: list[Action], tables: dict[str, Any], day: Day, table: str
) -> "pd.DataFrame | None":
    import pandas as pd

    if table.startswith(OWN_TABLES):
        frame = pd.DataFrame(tables[table.removeprefix(OWN_TABLES)])
        # A Parquet column has one type, so one of mixed values becomes text.
        mixed = frame.convert_dtypes().select_dtypes(object).columns
        return frame.astype(dict.fromkeys(mixed, "string"))
    if table != "actions":
        return read(table)
    ids = {"claim": day.claim_ids, "courier": day.courier_ids}
    done = [action for action in actions if action.claim < len(day.claim_ids)]
    kinds = {"time": float, "process": "str", "action": "str", "seconds": float}
    frame = pd.DataFrame(done, columns=list(Action._fields)).astype(kinds)
    for name, labels in ids.items():
        numbers = frame[name].to_numpy(np.int64)
        frame[name] = pd.array(list(labels), dtype="str").take(numbers, allow_fill=True)
    return frame


def _table(recorded: Recorded, day: Day, skipped: Columns, table: str) -> "pd.DataFrame | None":
    import pandas as pd

    if table == "actions" or (table in ROTA_TABLES and not getattr(recorded, table)):
        return None
    if table == "skipped":
        kinds = {name: "int64" if name == "row" else "str" for name in TABLES[table]}
        return pd.DataFrame(skipped, columns=list(kinds)).astype(kinds)
    if table == "answers":
        if not isinstance(day.ground, Function):
            return None
        ends = [recorded.legs[end][_by_courier(recorded.legs)] for end in ENDS]
        return pd.DataFrame(
            dict(zip(TABLES[table], [*ends, *day.ground.measure(*ends)], strict=True))
        )
    if table in STREET_TABLES:
        if isinstance(day.ground, Plane | StatedTimes):
            return None
        columns = _streets(day.ground) if table == "streets" else _paths(day.ground, recorded)
        return pd.DataFrame(columns, copy=False)
    labels = {"claim": day.claim_ids, "courier": day.courier_ids, "type": day.type_names}
    return _as_frame(table, getattr(recorded, table), labels)


def _streets(network: Any) -> Columns:
    lines = network.streets()
    return {"street": _owners(lines.start), "x": lines.x, "y": lines.y}


def _paths(network: Any, recorded: Recorded) -> Columns:
    legs = recorded.legs
    ends = [recorded.couriers["type"][legs["courier"]], legs["from_node"], legs["to_node"]]
    (start, x, y), seconds = network.driven(np.column_stack(ends)[_by_courier(legs)].astype("i8"))
    leg, elapsed = _owners(start), np.cumsum(seconds)
    elapsed -= elapsed[start[:-1]][leg]
    whole = elapsed[start[1:] - 1][leg]
    share = elapsed / np.where(whole > 0, whole, 1.0)
    return {"leg": leg, "x": x, "y": y, "share": share}


def _owners(start: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def _by_courier(legs: Columns) -> np.ndarray:
    return np.argsort(legs["courier"], kind="stable")


def _record(simulation: Simulation, day: Day) -> Recorded:
    fates = simulation.world.fates[: len(day.claims["created"])]
    claims = {name: fates[name].copy() for name in ("status", "courier")}
    claims["created"] = day.claims["created"]
    claims |= {name: fates[name].copy() for name in OUTCOMES}
    reasons = np.where(claims["status"] == IN_PROGRESS, HORIZON, fates["reason"])
    claims["reason"] = np.where(claims["status"] == DELIVERED, -1, reasons)
    claims |= {name: fates[name].copy() for name in HANDLING}
    facts = (*CLAIM_FACTS, *LIMITS_IF_ANY, *OPTIONAL_CLAIM_FACTS)
    claims |= {name: day.claims[name] for name in facts if name in day.claims}

    if "row" in day.claims:
        # A claim that a process has added is in no file, and gets row 0.
        claims["row"] = at(simulation.scenario.tables.rows["claims"], day.claims["row"], 0)
        claims |= _as_observed(simulation.scenario.tables.record_of(claims["row"]), claims)

    parts = simulation.run.state.leg_log
    columns = TABLES["legs"] + ("charge",) * bool(day.charging) + ("delay",) * bool(day.congestion)
    legs = {name: np.concatenate([part[name] for part in parts]) for name in columns}
    tick_rows = np.reshape(simulation.run.tick_log, (-1, len(TICK_COLUMNS)))
    ticks = dict(zip(TICK_COLUMNS, tick_rows.T, strict=True))

    period = period_of(claims, legs, simulation.scenario.settings.warm_up, day.horizon)
    couriers = {name: day.couriers[name] for name in COURIER_FACTS}
    if day.charging:
        couriers |= {name: day.couriers[name] for name in ("battery", "charge")}
    couriers |= _depots(day.couriers) | {k: v for k, v in day.couriers.items() if k == "max_volume"}
    shifts = shifts_of(day) if len(day.later_shifts) else None
    breaks = breaks_of(day, ticks["time"].max(initial=0)) if day.has_breaks else None
    couriers |= whole_duty(shifts) if shifts else {}
    scenario = simulation.scenario
    terms = Terms([kind.pay for kind in scenario.types.values()], scenario.wall_clock.shown)
    couriers |= courier_totals(claims, day.couriers, legs, period, terms, shifts)
    return Recorded(claims, couriers, legs, ticks, shifts, breaks, period)


def _depots(couriers: Columns) -> Columns:
    if "returns" not in couriers:
        return {}
    has_one = couriers["returns"] != NO_DEPOT
    places = {name: np.where(has_one, couriers[name], np.nan) for name in ("depot_x", "depot_y")}
    return {"returns": couriers["returns"], **places}


def _as_observed(record: Columns, claims: Columns) -> Columns:
    """The log's times on the run's axis, and its kept columns under names that are free."""
    taken = {*claims, "id", "claim", "kind", "type", "table"}
    return {
        "log_" * (name in taken) + name: column + claims["created"]
        if name in CLAIMS.observed
        else column
        for name, column in record.items()
    }


def _as_frame(table: str, columns: Columns, labels: Columns) -> "pd.DataFrame":
    """`labels` holds the ids of the claims and couriers, and the names of the types."""
    import pandas as pd

    names: dict[str, Any] = {"status": STATUSES, "reason": REASONS, "kind": STOP_KINDS, **labels}
    names["returns"] = RETURNS
    data: dict[str, Any] = dict(columns)
    if table == "legs":
        order = _by_courier(columns)
        data = take(data, order)
    elif table == "ticks":
        data |= {name: columns[name].astype(np.int64) for name in TICK_COLUMNS[1:-1]}
    elif table not in ROTA_TABLES:
        data = {"id": pd.array(labels[table.removesuffix("s")], dtype="str"), **data}
    for name in names.keys() & data.keys():
        data[name] = pd.array(list(names[name]), dtype="str").take(data[name], allow_fill=True)
    return pd.DataFrame(data, copy=table != "legs")  # Users may edit it; the run stays as it was.
