"""A log's orders with what really happened to them, cleared of what cannot have happened."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ...logs.fields import CLAIMS, OBSERVED_COURIER
from ...logs.plausibility import trip_lengths
from ...logs.time_zones import local_times
from ...model import Columns
from ...scenario.clocks import hour_of_day
from ...scenario.scenario import Scenario
from ...scenario.windows import is_scheduled
from ...units import HOUR
from ..days import Days

MILESTONES = ("assigned", "arrived", "picked_up", "delivered")
FEWEST = 30  # orders, of anything that is estimated
_ROUNDING = 60.0  # by which two times of a log may seem to be in the wrong order
_FASTEST = 40.0  # m/s, as the crow flies
_FAR_OUT = 6.0  # standard deviations of the logarithm
_MEMORY, _SOON = 2700.0, 600.0  # of the load: how long an order weighs, and when it is felt
_STEP = 300.0


def orders_of(scenario: Scenario, days: Days) -> tuple[pd.DataFrame, list[str]]:
    """A row for each order, in order of creation, and notes on the times that were put aside.

    The observed times that the log has are columns such as `picked_up`, in seconds after creation.
    `served` is 1 or 0, or NaN where the log does not tell. No other column rests on an outcome.
    """
    tables = scenario.tables
    claims = scenario.with_overrides({"claims.scale": None}).day().claims
    created, rows = claims["created"], tables.rows["claims"][claims["row"]]
    local = local_times(tables)[claims["row"]] + scenario.clock - (tables.clock or 0.0)
    begins = [window.begins for window in days.windows]
    day = np.searchsorted(begins, created, "right") - 1
    weekdays = [w.started.weekday() if w.started else -1 for w in days.windows]
    names = ("source_x", "source_y", "destination_x", "destination_y", "trip")
    orders = pd.DataFrame({"row": rows, "created": created, **{n: claims[n] for n in names}})
    orders["id"] = claims["id"] if "id" in claims else [f"q{row}" for row in claims["row"]]
    orders["day"], orders["weekday"] = day, np.array(weekdays)[day]
    orders["local"], orders["hour"] = local, hour_of_day(local)
    orders["straight"] = trip_lengths(claims)
    if "source_id" in claims:
        orders["source_id"] = claims["source_id"]
    keys = ["source_id"] if "source_id" in claims else ["source_x", "source_y"]
    orders["site"] = orders.groupby(keys, sort=False).ngroup()
    assert tables.claims is not None
    if "ready" in tables.claims:
        orders["stated"] = tables.claims["ready"][claims["row"]] - created
    orders["scheduled"] = is_scheduled(claims)
    orders["load"] = _load(created, tables.couriers)

    record = tables.record_of(rows)
    for name in CLAIMS.observed:
        if np.isfinite(record.get(name, np.nan)).sum() >= (1 if "cancel" in name else FEWEST / 3):
            orders[name.removeprefix("observed_")] = record[name]
    if OBSERVED_COURIER in record and (named := record[OBSERVED_COURIER] != "").any():
        orders["rider"] = record[OBSERVED_COURIER]
        orders["courier"] = np.where(named, pd.factorize(orders["rider"])[0], np.nan)
    orders = orders[(created >= scenario.settings.warm_up) & (day >= 0)].reset_index(drop=True)
    if "delivered" not in orders:
        return orders, []
    orders["recorded"] = orders["delivered"]
    notes, scheduled = _settle_fates(orders), orders.pop("scheduled")
    if scheduled.any():
        orders.loc[scheduled, ["delivered", "served"]] = np.nan
        notes.append(
            f"{scheduled.sum():,} orders have delivery windows. They go unscored, as in CTD."
        )
    return orders, [*notes, *_put_aside(orders)]


def _load(created: np.ndarray, roster: Columns | None) -> np.ndarray:
    """Recent orders an hour, and for each courier on duty if there is a roster."""
    from scipy.signal import lfilter

    steps = ((created + _SOON) // _STEP).astype(int)
    count, keep = steps.max(initial=0) + 1, np.exp(-_STEP / _MEMORY)

    def recent(series: np.ndarray) -> np.ndarray:
        return lfilter([1 - keep], [1, -keep], series)[steps]

    rate = recent(np.bincount((created // _STEP).astype(int), minlength=count) * HOUR / _STEP)
    if roster is None:
        return rate
    times = (np.arange(count) + 0.5) * _STEP
    come, gone = (np.searchsorted(np.sort(roster[end]), times) for end in ("start", "end"))
    return rate / np.maximum(recent(come - gone), 0.5)


def _settle_fates(orders: pd.DataFrame) -> list[str]:
    """A blank delivery is a lost order, or just a time that nobody recorded."""
    blank = orders["delivered"].isna()
    carried = orders.filter(["picked_up"]).notna().any(axis=1)
    lost = blank & ~carried
    if "cancelled" in orders:
        lost = blank & orders["cancelled"].notna()
        orders["cancelled"] = orders["cancelled"].where(lost)
    elif "picked_up" not in orders and not _rises_with_load(orders[~near_closing(orders)]):
        last = orders["created"].mask(blank).groupby(orders["day"]).transform("max")
        lost &= orders["created"] > last
    orders["served"] = np.where(lost, 0.0, np.where(blank & ~carried, np.nan, 1.0))
    unknown = int((blank & ~lost).sum())
    note = f"{unknown:,} orders have no delivery time, but no sign of being lost. They go unscored."
    return [note] if unknown else []


def near_closing(orders: pd.DataFrame) -> pd.Series:
    """Such an order may be left over when the last courier goes home, however patient it is."""
    served = orders["created"].where(orders["delivered"].notna())
    return orders["created"] > served.groupby(orders["day"]).transform("max") - HOUR


def _rises_with_load(orders: pd.DataFrame) -> bool:
    blank, load = orders["delivered"].isna(), orders["load"]
    busy, quiet = (blank[side].sum() for side in (load > load.median(), load <= load.median()))
    return bool(busy - quiet > 3 * np.sqrt(busy + quiet))


def _put_aside(orders: pd.DataFrame) -> list[str]:
    """Blank the times that are impossible. Their orders still keep couriers busy."""
    present = [name for name in MILESTONES if name in orders]
    disordered = pd.Series(False, orders.index)
    for early, late in pairwise(present):
        backwards = orders[late] < orders[early] - _ROUNDING
        disordered |= backwards
        orders.loc[backwards, present] = np.nan
    faults = {"stages are in the wrong order": disordered}
    if "picked_up" in orders:
        ride = orders["delivered"] - orders["picked_up"]
        fast = orders["straight"] > (ride + _ROUNDING / 4) * _FASTEST
        faults["the ride is impossibly fast"] = fast
        orders.loc[fast, ["picked_up", "delivered"]] = np.nan
    booked = orders["stated"].clip(lower=0).fillna(0) if "stated" in orders else 0.0
    slow = _far_out(orders["delivered"] - booked * (booked >= HOUR))
    if "picked_up" in orders:
        slow |= _far_out(orders["delivered"] - orders["picked_up"])
    faults["the delivery is hours later than any like it"] = slow
    orders.loc[slow, "delivered"] = np.nan
    counts = [f"{rows.sum():,} because {why}" for why, rows in faults.items() if rows.any()]
    return [f"Some orders' times are put aside: {'; '.join(counts)}."] if counts else []


def _far_out(seconds: pd.Series) -> pd.Series:
    logs = np.log(seconds.clip(lower=0) + _ROUNDING)
    spread = 1.48 * (logs - logs.median()).abs().median()
    fence = max(np.exp(logs.median() + _FAR_OUT * spread), 3 * seconds.quantile(0.9), HOUR)
    return seconds > fence


def stages_of(orders: pd.DataFrame) -> list[tuple[str, str]]:
    """Each pair of successive milestones that the log has, from "created" on."""
    return list(pairwise(["created", *(name for name in MILESTONES if name in orders)]))


def stage_seconds(times: Columns | pd.DataFrame, begins: str, ends: str) -> np.ndarray:
    since = 0.0 if begins == "created" else np.asarray(times[begins])
    return np.maximum(np.asarray(times[ends]) - since, 0.0)
