"""Real beside simulated: the figures of a back-test."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from ...statistics.effects import group_means
from ...units import WEEKDAYS
from ..fit.orders import stage_seconds, stages_of

_FEWEST_IN_A_GROUP = {"hour": 50, "restaurant": 20}
_FEWEST, _BINS = 10, 5
STAGES = {
    ("created", "assigned"): "Until assigned",
    ("created", "arrived"): "Until the courier arrives",
    ("created", "picked_up"): "Until pickup",
    ("assigned", "arrived"): "On the way to the source",
    ("assigned", "picked_up"): "From assignment to pickup",
    ("assigned", "delivered"): "From assignment to the door",
    ("arrived", "picked_up"): "At the source",
    ("arrived", "delivered"): "From the source to the door",
    ("picked_up", "delivered"): "From pickup to the door",
    ("created", "ready"): "Preparation",
}


class Stage(NamedTuple):
    begins: str
    ends: str
    real: float  # medians
    simulated: float
    real_mean: float
    simulated_mean: float

    @property
    def label(self) -> str:
        return STAGES[self.begins, self.ends]


class Breakdown(NamedTuple):
    """`groups` has `orders`, and the `real` and `simulated` means. Errors leave out the bias."""

    groups: pd.DataFrame
    error: float
    baseline: float  # of the average, used for every group
    chance: float  # what a perfect model would miss by, with so few orders


@dataclass(frozen=True, repr=False)
class Findings:
    scenario: str
    dispatcher: str
    seeds: int
    orders: pd.DataFrame  # as `orders_of` gives them, with the day's `date` and whether `scored`
    runs: pd.DataFrame  # for each order and seed: its position in `orders`, and simulated times
    average: float | None  # the baseline; None if the model was not calibrated
    unseen: bool  # the days that are scored were not fitted to
    sample: bool
    rostered: bool
    kept: pd.DataFrame  # the log's other columns
    by: tuple[str, ...] = ()  # those of them to break the error down by
    notes: list[str] = field(default_factory=list)

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The orders that count, with the mean of their simulated times as `simulated`."""
        means = self.runs.groupby("order")["delivered"].mean()
        orders = self.orders.assign(simulated=means)
        known = orders.get("delivered", pd.Series(np.nan, orders.index)).notna()
        return orders[orders["scored"] & (known | (orders.get("served", 1) == 0))]

    @cached_property
    def scored_runs(self) -> pd.DataFrame:
        return self.runs[self.runs["order"].isin(self.scored.index)]

    @cached_property
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """Real and simulated delivery times."""
        real, simulated = (each["delivered"].dropna() for each in (self.scored, self.scored_runs))
        return real.to_numpy(), simulated.to_numpy()

    @property
    def comparable(self) -> bool:
        return "delivered" in self.orders and min(map(len, self.samples)) > 0

    @cached_property
    def scores(self) -> dict[str, float]:
        if not self.comparable:
            return {}
        (real, simulated), orders = self.samples, self.scored
        misses = orders["simulated"] - orders["delivered"]
        daily = (misses - misses.mean()).groupby(orders["day"]).sum()
        baseline = real.mean() if self.average is None else self.average
        found = {
            "orders": len(orders),
            "days": len(daily),
            "real_completion_rate": orders["served"].mean(),
            "simulated_completion_rate": self.scored_runs["delivered"].notna().mean(),
            "real_mean_s": real.mean(),
            "simulated_mean_s": simulated.mean(),
            "bias_s": simulated.mean() - real.mean(),
            "bias_error_s": np.sqrt((daily**2).sum() / max(1 - 1 / len(daily), 0.5)) / len(real),
            "ks_distance": ks_2samp(real, simulated, method="asymp").statistic,
            "order_error_s": misses.abs().mean(),
            "baseline_bias_s": baseline - real.mean(),
            "baseline_order_error_s": np.abs(real - baseline).mean(),
        }
        return {name: float(value) for name, value in found.items()}

    @cached_property
    def stages(self) -> list[Stage]:
        pairs = stages_of(self.orders) + [("created", "ready")] * ("ready" in self.orders)
        found = []
        for pair in filter(STAGES.__contains__, pairs):
            real, simulated = (
                stage_seconds(each, *pair) for each in (self.scored, self.scored_runs)
            )
            if np.isfinite(real).sum() >= _FEWEST and np.isfinite(simulated).any():
                medians = np.nanmedian(real), np.nanmedian(simulated)
                found.append(Stage(*pair, *medians, np.nanmean(real), np.nanmean(simulated)))
        return found

    @cached_property
    def breakdowns(self) -> dict[str, Breakdown]:
        if not self.comparable:
            return {}
        orders = self.scored.dropna(subset=["delivered", "simulated"])
        groupings: dict[str, Any] = {"hour": orders["hour"]}
        if (orders["weekday"] >= 0).all():
            names = [name[:3].title() for name in WEEKDAYS]
            groupings["weekday"] = pd.Categorical.from_codes(orders["weekday"], names)
        groupings |= {"distance": _binned(orders["trip"] / 1000), "restaurant": orders["site"]}
        groupings["load"] = _binned(orders["load"])
        for name in self.by:
            column = self.kept[name][orders.index]
            many = column.dtype.kind == "f" and column.nunique() > 2 * _BINS
            groupings[name] = _binned(column) if many else column
        found = {name: _break_down(orders, name, groups) for name, groups in groupings.items()}
        return {name: each for name, each in found.items() if each is not None}

    @cached_property
    def claims(self) -> pd.DataFrame:
        """A row for each claim and seed. Times are seconds after its creation."""
        runs = self.runs.reset_index(drop=True)
        orders = self.orders.iloc[runs["order"]].reset_index(drop=True)
        table = {"id": orders["id"].astype("str"), "seed": runs["seed"]}
        table |= {"observed": orders.get("recorded", np.nan), "simulated": runs["delivered"]}
        table |= {name: orders[name] for name in ("row", "date", "created", "hour", "trip", "load")}
        table["scored"] = runs["order"].isin(self.scored.index)
        for name in ("assigned", "arrived", "ready", "picked_up", "cancelled"):
            if name in orders:
                table[f"observed_{name}"] = orders[name]
            table[f"simulated_{name}"] = runs[name]
        for name, column in self.kept.items():
            table["log_" * (name in table) + str(name)] = column.to_numpy()[runs["order"]]
        return pd.DataFrame(table)

    def to_dict(self) -> dict[str, Any]:
        return {
            "scenario": self.scenario,
            "dispatcher": self.dispatcher,
            "seeds": self.seeds,
            "unseen": self.unseen,
            **self.scores,
            "stages": [stage._asdict() for stage in self.stages] if self.comparable else [],
            "errors_s": {
                name: {"model": each.error, "baseline": each.baseline, "chance": each.chance}
                for name, each in self.breakdowns.items()
            },
            "notes": self.notes,
        }


def _binned(values: pd.Series) -> pd.Series:
    """Sorts the values into five equal groups, and replaces each by its group's mean."""
    edges = np.nanquantile(values, np.arange(1, _BINS) / _BINS)
    return values.groupby(np.searchsorted(edges, values)).transform("mean").where(values.notna())


def _break_down(orders: pd.DataFrame, name: str, groups: Any) -> Breakdown | None:
    misses = orders["simulated"] - orders["delivered"]
    table = orders.groupby(groups, observed=True).agg(
        orders=("delivered", "size"), real=("delivered", "mean"), simulated=("simulated", "mean")
    )
    enough = table["orders"] >= _FEWEST_IN_A_GROUP.get(name, _FEWEST)
    table = table[enough if enough.sum() >= 4 else table["orders"] >= _FEWEST]
    if len(table) < 2:
        return None
    codes = table.index.get_indexer(pd.Index(groups))
    blocks = (orders["day"] * 24 + orders["hour"]).to_numpy()[codes >= 0]
    noise = group_means(misses.to_numpy()[codes >= 0], codes[codes >= 0], len(table), blocks)[1]
    return Breakdown(
        table,
        float((table["simulated"] - table["real"] - misses.mean()).abs().mean()),
        float((table["real"] - orders["delivered"].mean()).abs().mean()),
        float(np.sqrt(2 / np.pi * noise).mean()),
    )
