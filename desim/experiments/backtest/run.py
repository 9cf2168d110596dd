"""Replaying a log's days on a model, to score the model against what really happened."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ...errors import InputError, suggestion
from ...logs.fields import CLAIMS
from ...registry import dispatcher_of, name_of
from ...scenario.loading import load_scenario
from ...scenario.scenario import Scenario
from ..days import Days, table_notes
from ..fit.orders import orders_of
from ..propose.swapping import with_files
from ..provenance import provenance_of
from ..runs.runner import How, Runner, seed_list
from .replaying import Replays
from .result import Backtest

_MOST_ROWS, _MOST_KEPT_ROWS = 50_000_000, 1_000_000  # orders times seeds


def backtest(
    model: Scenario | str | Path,
    log: str | Path | None = None,
    couriers: str | Path | None = None,
    seeds: int | Sequence[int] = 20,
    *,
    dispatcher: Any = None,
    overrides: Mapping[str, Any] | None = None,
    by: Iterable[str] = (),
    all_days: bool = False,
    **how: Unpack[How],
) -> Backtest:
    """Replay `log`, or the model's own, and put the real outcomes beside the simulated ones.

    The outcomes are only scored. Days that the model was fitted to count only if there are no
    others, or with `all_days`. `by` names kept columns to break the error down by.
    """
    scenario = load_scenario(model)
    if log or couriers:
        scenario = with_files(scenario, overrides or {}, log, couriers)
    elif overrides:
        scenario = scenario.with_overrides(overrides)
    if scenario.tables.claims is None or not len(scenario.tables.claims["created"]):
        raise InputError(f"{scenario.name} replays no orders. Give a log of them with --log.")
    rows = len(seed_list(seeds, 1)) * len(scenario.tables.claims["created"])
    if rows > _MOST_ROWS:
        raise InputError(
            f"{rows:,} claims times seeds is past the limit of {_MOST_ROWS:,}. Ask for fewer seeds."
        )
    if rows > _MOST_KEPT_ROWS:
        how = how | {"cache": False, "resume": False}
    with Runner(**how) as runner:
        return replay(runner, runner.load(scenario), seeds, dispatcher, by, all_days)


def replay(
    runner: Runner,
    scenario: Scenario,
    seeds: int | Sequence[int],
    dispatcher: Any = None,
    by: Iterable[str] = (),
    all_days: bool = False,
    only: Sequence[int] | None = None,
) -> Backtest:
    """`only` chooses days by their position."""
    replays, provenance = Replays(runner, scenario, dispatcher), provenance_of(scenario)
    orders, notes = orders_of(scenario, replays.days)
    orders["date"] = np.array(replays.days.labels)[orders["day"]]
    if only is not None:
        orders = orders[orders["day"].isin(only)].reset_index(drop=True)
    check_roster(scenario, replays.days, orders)
    record = scenario.tables.record_of(orders["row"].to_numpy())
    kept = pd.DataFrame({k: v for k, v in record.items() if k not in CLAIMS.outcomes}, orders.index)
    for name in (by := (by,) if isinstance(by, str) else tuple(by)):
        if name not in kept:
            raise InputError(
                f"--by: '{name}' is not a kept column. {suggestion(name, list(kept))} "
                "claims.keep lists them."
            )

    fitted = provenance.fitted_days if provenance else {}
    seen = orders["date"].map(fitted) == orders.groupby("day")["day"].transform("size")
    orders["scored"] = ~seen | all_days | seen.all()
    if seen.any() and not orders["scored"].all():
        notes.append(
            f"The {orders['day'][seen].nunique():,} days that the model was fitted to are replayed "
            "but not scored. --all-days scores them too."
        )
    elif seen.any():
        notes.append("The model was fitted to such days, so it will do less well on others.")

    days, chosen = orders["day"].unique(), seed_list(seeds, len(replays.days))
    runner.expect(len(days) * len(chosen))
    positions, runs = orders[["day", "row"]].assign(order=orders.index), []
    # A few seeds at a time keep every core busy, and the memory small.
    at_once = max(_MOST_KEPT_ROWS // max(len(orders), 1), 1)
    for first in range(0, len(chosen), at_once):
        laid = replays.lay_out(positions, replays.seeds(days, chosen[first : first + at_once]))
        (times,) = replays.play([{}], laid)
        runs.append(laid[["order"]].assign(seed=laid["run"] // len(replays.days), **times))
    return Backtest(
        scenario=scenario.name,
        dispatcher=name_of(dispatcher or dispatcher_of(scenario)),
        seeds=len(chosen),
        orders=orders,
        runs=pd.concat(runs, ignore_index=True),
        average=provenance.average_s if provenance else None,
        unseen=bool(provenance) and not (seen & orders["scored"]).any(),
        sample=bool(provenance and provenance.sample),
        rostered=scenario.tables.couriers is not None,
        kept=kept,
        by=by,
        notes=[*notes, *table_notes(scenario, by_day=True)],
    )


def check_roster(scenario: Scenario, days: Days, orders: pd.DataFrame) -> None:
    """A roster of other days would deliver nothing, and look like a fault of the model."""
    if (roster := scenario.tables.couriers) is None:
        return
    spans = orders.groupby("day")["created"].agg(["min", "max"])
    bare = [
        days.labels[day]
        for day, first, last in spans.itertuples()
        if not ((roster["start"] <= last + 3600) & (roster["end"] > first)).any()
    ]
    if 2 * len(bare) >= len(spans) and bare:
        raise InputError(
            f"The roster has no shift on {len(bare):,} of the log's {len(spans):,} days, such as "
            f"{bare[0]}. Give the shifts of those days with --couriers."
        )
