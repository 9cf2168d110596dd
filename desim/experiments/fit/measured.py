"""What a log's outcomes show directly, without a simulation. `fit` and `calibrate` both use it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...scenario.scenario import Scenario
from ...statistics.effects import effects
from ...statistics.shapes import fit_distribution, skewed
from ..phrases import counted
from . import couriers
from .orders import FEWEST
from .rides import Rides, fit_rides

_FEWEST_CANCELLED = 5
_NOW_AND_THEN = 0.01
MINUTES = "{:.1f} min".format


class Setting(NamedTuple):
    """One line of the answer to "how do you know?"."""

    key: str
    meaning: str
    value: str
    source: Literal["measured", "searched", "assumed", "given"]
    range: str = ""  # of values that fit as well
    basis: str = ""


class Kitchens(NamedTuple):
    """Preparation is `mean` seconds, times the factors of its restaurant and hour, times noise."""

    mean: float
    spread: float
    family: str
    sites: np.ndarray
    hourly: np.ndarray


@dataclass
class Measures:
    keys: dict[str, Any] = field(default_factory=dict)  # dotted
    settings: list[Setting] = field(default_factory=list)
    rides: Rides | None = None  # only a first guess unless `keys` has the speeds
    kitchens: Kitchens | None = None
    pooled: float | None = None  # the share of orders given to a courier who held another
    sample: bool = False  # the log has only a part of what its couriers did

    def add(self, key: str, value: Any, meaning: str, shown: str, **more: str) -> None:
        self.keys[key] = value
        self.settings.append(Setting(key, meaning, shown, "measured", **more))

    def add_mean(self, key: str, meaning: str, seconds: np.ndarray, basis: str) -> None:
        mean, error = seconds.mean() / 60, stats.sem(seconds) / 60
        self.add(
            key,
            fit_distribution(seconds, "s"),
            meaning,
            MINUTES(mean),
            range=f"{mean - 2 * error:.1f} to {mean + 2 * error:.1f}",
            basis=f"{len(seconds):,} {basis}",
        )

    def without(self, given: Iterable[str]) -> "Measures":
        """What the user has set is never second-guessed."""
        given = list(given)
        self.keys = {key: value for key, value in self.keys.items() if not overlaps(key, given)}
        self.settings = [each for each in self.settings if not overlaps(each.key, given)]
        return self


def overlaps(key: str, others: Iterable[str]) -> bool:
    """Whether a dotted key is one of the others, lies within one, or holds one."""
    return any(f"{key}.".startswith(f"{o}.") or o.startswith(f"{key}.") for o in others)


def measure(orders: pd.DataFrame, scenario: Scenario, given: Iterable[str] = ()) -> Measures:
    found, roster, given = Measures(), scenario.tables.couriers, list(given)
    shifts = couriers.shifts_of(orders, roster)
    if "courier" in orders and "delivered" in orders:
        found.sample = roster is None and couriers.shifts_worked(orders)["orders"].median() <= 2
        _batches(found, orders)
    if "picked_up" in orders and "delivered" in orders:
        _rides(found, orders, scenario, shifts, given)
    if "ready" in orders:
        _kitchens(found, orders)
    if "assigned" in orders and (beat := couriers.dispatch_interval(orders)):
        basis = "the beat that assignments keep"
        found.add(
            "dispatch_interval", f"{beat:g}s", "Time between ticks", f"{beat:g} s", basis=basis
        )
    if "cancelled" in orders and "assigned" in orders:
        _cancellations(found, orders)
    if roster is not None and np.mean(shifts >= 0) > 0.8:
        _absences(found, couriers.missed_shifts(orders, roster, shifts))
    return found.without(given)


def _absences(found: Measures, missed: np.ndarray) -> None:
    if len(missed) >= FEWEST and missed.mean() >= _NOW_AND_THEN:
        low, high = stats.binomtest(int(missed.sum()), len(missed)).proportion_ci()
        found.add(
            "uncertainty.no_show",
            round(float(missed.mean()), 3),
            "Shifts that are missed",
            f"{missed.mean():.1%}",
            range=f"{low:.1%} to {high:.1%}",
            basis=f"{missed.sum():,} of {len(missed):,} busy shifts had no order",
        )


def _batches(found: Measures, orders: pd.DataFrame) -> None:
    since = next((name for name in ("assigned", "arrived", "picked_up") if name in orders), None)
    held = couriers.held_at_once(orders, since) if since else np.empty(0)
    if len(held := held[np.isfinite(held)]) < FEWEST:
        return
    found.pooled = float(np.mean(held > 1))
    if since != "assigned":
        return
    most = int(np.quantile(held, 1 - _NOW_AND_THEN, method="higher"))
    most = 1 if found.pooled < 3 * _NOW_AND_THEN else most
    basis = f"{found.pooled:.0%} of orders went to a courier who held another"
    found.add("couriers.max_claims", most, "Orders held at once", str(most), basis=basis)
    if most > 1 and "picked_up" in orders:
        same, at_once = couriers.pickups_together(orders)
        if len(same) >= FEWEST and same.mean() > 1 - 5 * _NOW_AND_THEN:
            basis = f"{same.mean():.0%} of {len(same):,} added parcels"
            found.add("rules.single_source", True, "Batches have one source", "yes", basis=basis)
        if len(at_once) >= FEWEST and at_once.mean() > 0.6:
            basis = f"{at_once.mean():.0%} of such pickups"
            meaning = "One visit for several parcels"
            found.add("rules.shared_service", "pickups", meaning, "yes", basis=basis)


def _rides(
    found: Measures, orders: pd.DataFrame, scenario: Scenario, shifts: np.ndarray, given: list[str]
) -> None:
    roster, names = scenario.tables.couriers or {}, list(scenario.types)
    usable = (orders["delivered"] - orders["picked_up"] >= 0).to_numpy()
    if "courier" in orders and (direct := couriers.rides_direct(orders)).sum() >= FEWEST:
        usable = usable & direct
    if usable.sum() < FEWEST:
        return
    kinds = np.zeros(len(orders), int)
    typed = len(names) > 1 and "type" in roster and np.mean(shifts[usable] >= 0) > 0.8
    if typed:
        known = pd.Index(names).str.casefold()
        kinds = known.get_indexer(pd.Index(roster["type"]).str.casefold())[shifts]
        usable = usable & (shifts >= 0) & (kinds >= 0)
    chosen, count = orders[usable], len(names) if typed else 1
    rides = fit_rides(chosen, chosen["trip"].to_numpy(), kinds[usable], count)
    on_plane = not (scenario.on_streets or scenario.settings.travel.stated)
    if on_plane and not any(overlaps(f"travel.{key}", given) for key in ("metric", "detour")):
        blocks = sum((chosen[f"source_{a}"] - chosen[f"destination_{a}"]).abs() for a in "xy")
        on_grid = fit_rides(chosen, np.asarray(blocks), kinds[usable], count)
        if on_grid.misfit < 0.985 * rides.misfit:
            rides, basis = on_grid, "it predicts rides better than the straight line"
            found.add("travel.metric", "manhattan", "Distance", "along a grid", basis=basis)
            found.keys["travel.detour"] = 1.0
    found.rides = rides
    basis = f"{rides.used:,} rides"
    if np.ptp(rides.hourly) > 0.02:
        shown = f"{rides.hourly.min():.2f} to {rides.hourly.max():.2f} times"
        factors = rides.hourly.round(2).tolist()
        found.add("travel.hourly_speed", factors, "Speed by hour", shown, basis=basis)
    # Otherwise the rides mix vehicles or include other stops, and only a simulation can tell.
    if "courier" in orders and on_plane and "speed" not in roster and (typed or len(names) == 1):
        _speeds(found, rides, names, f"{basis} without another stop")


def _speeds(found: Measures, rides: Rides, names: list[str], basis: str) -> None:
    for name, speed in zip(names, rides.speeds * 3.6, strict=True):
        low, high = (speed * (1 + side * rides.speed_error) for side in (-2, 2))
        # A dot in a type's name would split its key.
        own = f"types.{name}." if len(names) > 1 and "." not in name else ""
        found.add(
            f"couriers.{own}speed",
            f"{speed:.1f}km/h",
            f"Speed of {name}" if own else "Speed",
            f"{speed:.1f} km/h",
            range=f"{low:.1f} to {high:.1f}",
            basis=basis,
        )
    low, high = (max(rides.door + side * rides.door_error, 0) / 60 for side in (-2, 2))
    found.add(
        "claims.dropoff_service",
        skewed("gamma", rides.door, rides.door_spread),
        "Time at the door",
        MINUTES(rides.door / 60),
        range=f"{low:.1f} to {high:.1f}",
        basis="the part of a ride that does not grow with distance",
    )
    spread = round(rides.travel_spread, 2)
    found.add("uncertainty.travel", spread, "Spread of travel times", f"{spread:.0%}", basis=basis)


def _kitchens(found: Measures, orders: pd.DataFrame) -> None:
    if "arrived" in orders and "picked_up" in orders:
        both_there = orders[["arrived", "ready"]].max(axis=1, skipna=False)
        service = (orders["picked_up"] - both_there).dropna()
        service = service[service.between(0, 3 * service.quantile(0.99))]
        if "courier" in orders and found.pooled:  # A second parcel waits for the first.
            service = service[
                couriers.rides_direct(orders)[orders.index.get_indexer(service.index)]
            ]
        if len(service) >= FEWEST:
            basis = "pickups, from when both courier and order were there"
            found.add_mean("claims.pickup_service", "Time to pick up", service.to_numpy(), basis)
    seconds = orders["ready"].where(orders["ready"] <= 3 * orders["ready"].quantile(0.98))
    seconds = seconds.clip(lower=1).to_numpy()
    if "stated" in orders:
        _estimates(found, seconds, orders)
        return
    sites, hours = orders["site"].to_numpy(), orders["hour"].to_numpy()
    mean, hourly = float(np.nanmean(seconds)), np.ones(24)
    for _ in range(2):
        by_site = 1 + effects(seconds / mean / hourly[hours], sites, sites.max() + 1)
        hourly = 1 + effects(seconds / mean / by_site[sites], hours, 24, orders["day"].to_numpy())
    rest = (seconds / mean / by_site[sites] / hourly[hours])[np.isfinite(seconds)]
    spread = float(np.clip(rest.std(), 0.02, 2))

    def misfit(family: str) -> float:
        drawn = skewed(family, 1.0, spread)
        shape = getattr(stats, family)(drawn["shape"])
        return float(stats.ks_1samp(rest * shape.mean(), shape.cdf, method="asymp").statistic)

    family = min(("lognorm", "gamma", "weibull_min"), key=misfit)
    found.kitchens = Kitchens(mean, spread, family, by_site, hourly)
    error = 2 * mean * spread / np.sqrt(len(rest)) / 60
    found.add(
        "claims.preparation",
        fit_distribution(seconds[np.isfinite(seconds)] / hourly[hours][np.isfinite(seconds)], "s"),
        "Preparation",
        MINUTES(mean / 60),
        range=f"{mean / 60 - error:.1f} to {mean / 60 + error:.1f}",
        basis=f"{len(rest):,} recorded ready times",
    )
    _by_hour(found, hourly)


def _by_hour(found: Measures, hourly: np.ndarray) -> None:
    if np.ptp(hourly) > 0.02:
        shown = f"{hourly.min():.2f} to {hourly.max():.2f} times"
        found.add("kitchens.hourly", hourly.round(2).tolist(), "Preparation by hour", shown)


def _estimates(found: Measures, seconds: np.ndarray, orders: pd.DataFrame) -> None:
    """How the real preparation differs from the stated."""
    stated, hours = orders["stated"].to_numpy(), orders["hour"].to_numpy()
    both = np.isfinite(seconds) & (stated >= 60) & (stated < 3600)
    if both.sum() < FEWEST:
        return
    scale = seconds[both].sum() / stated[both].sum()
    ratios = seconds[both] / stated[both] / scale
    hourly = 1 + effects(ratios, hours[both], 24, orders["day"].to_numpy()[both])
    basis = f"{both.sum():,} ready times"
    spread = round(float((ratios / hourly[hours[both]]).std()), 2)
    meaning = "Real over stated preparation"
    found.add("kitchens.scale", round(float(scale), 3), meaning, f"{scale:.2f}", basis=basis)
    found.add("uncertainty.preparation", spread, "Its spread", f"{spread:.0%}", basis=basis)
    _by_hour(found, hourly)


def _cancellations(found: Measures, orders: pd.DataFrame) -> None:
    cancelled, assigned = orders["cancelled"], orders["assigned"]
    late = cancelled[assigned <= cancelled]
    if len(late) >= _FEWEST_CANCELLED:
        share = len(late) / assigned.notna().sum()
        basis = counted(len(late), "such order")
        meaning = "Cancelled after assignment"
        found.add("uncertainty.withdrawal", round(share, 4), meaning, f"{share:.1%}", basis=basis)
        found.keys["uncertainty.withdrawal_after"] = fit_distribution(late.to_numpy(), "s")
    gave_up = cancelled.drop(late.index).dropna().clip(lower=1)
    if len(gave_up) >= _FEWEST_CANCELLED:
        # Whoever was given a courier would have waited at least that long.
        waits = stats.CensoredData(uncensored=gave_up, right=assigned.dropna().clip(lower=1))
        shape, _, scale = stats.gamma.fit(waits, 2, floc=0, scale=gave_up.mean())
        median = min(stats.gamma(shape, scale=scale).median(), 1e7)
        found.add(
            "claims.patience",
            {"distribution": "gamma", "shape": round(shape, 2), "scale": f"{min(scale, 1e8):.0f}s"},
            "Patience, median",
            MINUTES(median / 60),
            basis=f"{counted(len(gave_up), 'cancellation')}, and the waits of all others",
        )
