"""What the couriers named in a log did: their batches, their ways to sources, and their shifts."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from ...model import Columns
from ...units import HOUR
from .orders import MILESTONES

_APART = 1e9  # seconds: it puts each courier's times in a range of their own
_ROUNDING = 20.0
_BREAK = 1.5 * HOUR  # without an order, after which a courier has gone home
_TICKS = (600, 300, 240, 180, 120, 90, 60, 45, 30, 20, 15, 10)

Times: TypeAlias = Columns | pd.DataFrame


def _keyed(times: Times, name: str) -> np.ndarray:
    return np.asarray(times["courier"] * _APART + times["created"] + times[name])


def held_at_once(times: Times, since: str) -> np.ndarray:
    """How many orders the courier holds, this one included, when it is assigned or picked up."""
    begins, ends = _keyed(times, since), _keyed(times, "delivered")
    known = np.isfinite(begins + ends)
    begun = np.searchsorted(np.sort(begins[known]), begins, "right")
    ended = np.searchsorted(np.sort(ends[known]), begins + _ROUNDING, "right")
    return np.where(known, np.maximum(begun - ended, 1), np.nan)


def rides_direct(times: Times) -> np.ndarray:
    """Whether the courier made no other stop between an order's pickup and its delivery."""
    begins, ends = _keyed(times, "picked_up"), _keyed(times, "delivered")
    stops = np.sort(np.r_[begins, ends])
    between = np.searchsorted(stops, ends - 1) - np.searchsorted(stops, begins + 1)
    return np.isfinite(begins + ends) & (between <= 0)


def _before(times: Times, name: str) -> np.ndarray:
    """The position of the courier's previous order by that milestone, or -1."""
    keys, couriers = _keyed(times, name), np.asarray(times["courier"])
    order = np.argsort(keys, kind="stable")
    follows = (couriers[order][1:] == couriers[order][:-1]) & (np.diff(keys[order]) < _BREAK)
    before = np.full(len(keys), -1)
    before[order[1:][follows]] = order[:-1][follows]
    return before


def approach_metres(times: Times) -> np.ndarray:
    """The straight line to an order's source from where the courier last delivered."""
    before = _before(times, "delivered")
    east, north = (
        np.asarray(times[f"source_{axis}"]) - np.asarray(times[f"destination_{axis}"])[before]
        for axis in "xy"
    )
    return np.where(before >= 0, np.hypot(east, north), np.nan)


def pickups_together(orders: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each pickup with a parcel aboard: whether at that one's source, and in that visit."""
    before, times = _before(orders, "picked_up"), _keyed(orders, "picked_up")
    added = (before >= 0) & (held_at_once(orders, "picked_up") > 1)
    sites = orders["site"].to_numpy()
    same = (sites == sites[before])[added]
    return same, (times - times[before])[added][same] <= _ROUNDING


def shifts_worked(orders: pd.DataFrame) -> pd.DataFrame:
    """`start`, `end` and `orders` of each spell of work, on the clock of `local`."""
    first = next(name for name in MILESTONES if name in orders)
    work = orders.assign(
        start=orders["local"] + orders[first], end=orders["local"] + orders["delivered"]
    )
    work = work.dropna(subset=["courier", "start", "end"]).sort_values(["courier", "start"])
    rested = work["start"] - work.groupby("courier")["end"].cummax().shift() > _BREAK
    spells = (rested | (work["courier"].diff() != 0)).cumsum()
    return work.groupby(spells).agg(
        start=("start", "min"), end=("end", "max"), orders=("row", "size")
    )


def dispatch_interval(orders: pd.DataFrame) -> float | None:
    """The longest beat that assignments keep to, unless all the log's times are that coarse."""

    def keeps(times: pd.Series, beat: float) -> bool:
        phases = np.exp(2j * np.pi * times.dropna() / beat)
        sums = phases.groupby(orders["day"]).agg(["sum", "size"])
        chance = np.sqrt(sums["size"]).sum()
        return bool(np.abs(sums["sum"]).sum() - chance > 0.7 * (len(phases) - chance))

    for beat in _TICKS:
        if keeps(orders["created"] + orders["assigned"], beat):
            return None if keeps(orders["created"] + orders["delivered"], beat) else float(beat)
    return None


def shifts_of(orders: pd.DataFrame, roster: Columns | None) -> np.ndarray:
    """Each order's row in the roster: the last shift that its courier had begun. Or -1."""
    if roster is None or "id" not in roster or "rider" not in orders:
        return np.full(len(orders), -1)
    codes, names = pd.factorize(roster["id"])
    keys = codes * _APART + roster["start"]
    order, own = np.argsort(keys), pd.Index(names).get_indexer(orders["rider"])
    times = own * _APART + orders["created"] + orders["delivered"].fillna(HOUR)
    rows = order[np.searchsorted(keys[order], times, "right") - 1]
    return np.where((own >= 0) & (codes[rows] == own), rows, -1)


def missed_shifts(orders: pd.DataFrame, roster: Columns, rows: np.ndarray) -> np.ndarray:
    """Of the shifts in which a courier could expect many orders, whether each had none."""
    start, end = roster["start"], roster["end"]
    times = np.sort(orders["created"][rows >= 0])
    on_duty = np.searchsorted(np.sort(start), times) - np.searchsorted(np.sort(end), times)
    each = np.r_[0, np.cumsum(1 / np.maximum(on_duty, 1))]
    expected = each[np.searchsorted(times, end)] - each[np.searchsorted(times, start)]
    return (np.bincount(rows[rows >= 0], minlength=len(start)) == 0)[expected >= 3.5]
