"""A seeded generator of plausible operations, from food delivery to parcel hubs."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

import desim

MINUTE, HOUR = 60.0, 3600.0
Range = tuple[float, float]


class Trade(NamedTuple):
    """The ranges that an operation of this trade is drawn from."""

    side_km: Range
    trip_km: Range
    speed_kmh: Range
    sources: tuple[int, ...]  # how many places claims come from; 0 for anywhere
    preparation_min: Range
    service_min: Range  # at each end
    patience_min: Range
    max_claims: tuple[int, ...]
    hours: float


TRADES = {
    "food": Trade(
        (4, 9), (1.2, 3), (14, 26), (8, 30, 90), (8, 25), (1, 3), (8, 30), (1, 1, 2, 3), 4
    ),
    "dark store": Trade(
        (3, 6), (0.8, 2), (14, 22), (1, 2, 4), (2, 8), (0.5, 2), (5, 20), (1, 2, 4), 3
    ),
    "pre-orders": Trade(
        (4, 9), (1.2, 3), (14, 26), (8, 30), (8, 20), (1, 3), (8, 30), (1, 1, 2, 3), 5
    ),
    "taxi": Trade((6, 14), (2, 6), (22, 40), (0,), (0, 0), (0.3, 1), (3, 12), (1, 1, 1, 3), 4),
    "parcels": Trade((8, 18), (3, 7), (20, 35), (0, 20), (0, 0), (2, 5), (30, 90), (1, 4, 8), 6),
    "hub waves": Trade(
        (5, 12), (1.5, 4), (18, 30), (1, 3), (0, 0), (0.3, 3), (30, 90), (1, 5, 12), 4
    ),
}


@dataclass(frozen=True)
class Operation:
    number: int
    trade: str
    features: tuple[str, ...]
    keys: dict[str, Any]  # of the scenario, without its demand and its fleet
    side: float
    trip: float
    sites: np.ndarray
    preparation: float
    patience: float | None
    deadline: tuple[str, float] | None  # a column, and its seconds after `ready`
    claims: int
    couriers: int
    max_claims: int
    window: float = 0.0  # seconds, for the claims that are scheduled
    more_notice: float = 0.0  # seconds by which every claim is known sooner

    def varied(self, **changes: Any) -> "Operation":
        return replace(self, **changes)

    def day(self, seed: int) -> desim.Scenario:
        """The scenario of one day, to be run with the same seed."""
        rng = np.random.default_rng([self.number, seed])
        keys = self.keys | {"couriers": self.keys["couriers"] | {"max_claims": self.max_claims}}
        streets = self._streets() if "streets" in self.features else None
        claims = self._claims(rng)
        return desim.Scenario(keys, claims=claims, couriers=self._fleet(seed), network=streets)

    def __str__(self) -> str:
        size = f"{self.claims} claims, {self.couriers} couriers × {self.max_claims}"
        ticks = f"ticks {self.keys['dispatch_interval']}"
        return f"{self.number} {self.trade}: " + ", ".join([size, ticks, *self.features])

    def _claims(self, rng: np.random.Generator) -> pd.DataFrame:
        count, length = self.claims, TRADES[self.trade].hours * HOUR
        peak = rng.normal(0.55, 0.15, count) % 1
        placed = length * np.where(rng.random(count) < 0.5, peak, rng.random(count))
        if self.trade == "hub waves":
            placed = length * np.floor(4 * placed / length) / 4
        ready = placed + self.preparation * rng.lognormal(-0.06, 0.35, count)
        notice = np.full(count, self.more_notice, float)
        if self.trade == "pre-orders":
            notice += (rng.random(count) < 0.3) * rng.uniform(1, 3, count) * HOUR
        sources, destinations = self._places(rng, placed / length)
        table = {"created": _OPENING + placed - notice, "ready": _OPENING + ready}
        if self.patience:
            wanted = ready if self.trade == "pre-orders" else placed
            table["cancel_at"] = _OPENING + wanted + self.patience * rng.uniform(0.5, 1.5, count)
        if self.deadline:
            table[self.deadline[0]] = table["ready"] + self.deadline[1]
        if "priorities" in self.features:
            table["priority"] = (rng.random(count) < 0.15).astype(float)
        for end, places in (("source", sources), ("destination", destinations)):
            table[f"{end}_x"], table[f"{end}_y"] = places.T
        return pd.DataFrame(self._with_duties(table, rng.spawn(1)[0]))

    def _with_duties(self, table: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        count = self.claims
        if "volume" in self.features:
            table["volume"] = np.minimum(rng.gamma(2, 0.5, count), 3)
        if "windows" in self.features:
            booked, step = rng.random(count) < 0.4, min(self.window, HOUR / 2)
            opens = np.ceil(table["ready"] / step) * step
            table["deliver_after"] = np.where(booked, opens, np.nan)
            table["promised"] = table["deliver_after"] + self.window
            for name in ("created", "ready"):
                table[name] = table[name] - booked * HOUR
            for name in table.keys() & {"cancel_at", "pickup_by", "deliver_by"}:
                table[name] = table[name] + booked * (opens + self.window - table["ready"] - HOUR)
        return table

    def _places(self, rng: np.random.Generator, when: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = len(when)
        sources = rng.uniform(0, self.side, (count, 2))
        if len(self.sites):
            sources = self.sites[(len(self.sites) * rng.random(count) ** 1.5).astype(int)]
        way = rng.gamma(4, self.trip / 4, count) * np.exp(2j * np.pi * rng.random(count))
        destinations = sources + np.column_stack([way.real, way.imag])
        if self.trade == "taxi":  # Commuters go to the centre early on, and leave it later.
            centre = rng.normal(self.side / 2, self.side / 12, (count, 2))
            commutes, early = rng.random((count, 1)) < 0.7, when[:, None] < 0.6
            destinations = np.where(commutes, np.where(early, centre, sources), destinations)
            sources = np.where(commutes & ~early, centre, sources)
        return self._inside(sources), self._inside(destinations)

    def _inside(self, places: np.ndarray) -> np.ndarray:
        return self.side - np.abs(places % (2 * self.side) - self.side)

    def _fleet(self, seed: int) -> pd.DataFrame:
        """A larger fleet begins with the couriers of a smaller one."""
        rng, count = np.random.default_rng([self.number, seed, 1]), self.couriers
        draws, length = rng.random((count, 4)), TRADES[self.trade].hours * HOUR
        places = self.side * draws[:, :2]
        if 0 < len(self.sites) <= 4:
            places = self.sites[np.arange(count) % len(self.sites)]
        start, end = np.full(count, _OPENING), np.full(count, np.inf)
        if "shifts" in self.features:
            part_time = np.arange(count) % 2 == 1
            start = start + part_time * draws[:, 2] * length / 2
            end = np.where(part_time, start + length * (0.4 + draws[:, 3] / 3), end)
        fleet = {"start": start, "end": end, "x": places[:, 0], "y": places[:, 1]}
        if "mixed fleet" in self.features:
            fleet["type"] = np.where(np.arange(count) % 3 == 2, "slow", "usual")
        if "depots" in self.features:
            fleet["depot_x"], fleet["depot_y"] = places.T
        table = pd.DataFrame(fleet)
        if "split shifts" not in self.features:
            return table
        table["id"], split = np.arange(count), np.arange(count) % 4 == 2
        leaves = _OPENING + length * (0.15 + draws[:, 2] / 5)
        later = table[split].assign(start=leaves[split] + length / 6)
        table.loc[split, "end"] = leaves[split]
        return pd.concat([table, later])

    def _streets(self) -> nx.DiGraph:
        """Blocks with a few fast avenues, and a river with three bridges."""
        lines = np.linspace(0, self.side, 21).round(1).tolist()
        graph = nx.grid_2d_graph(lines, lines).to_directed()
        for one, other in list(graph.edges):
            along = one[0] if one[0] == other[0] else one[1]
            graph.edges[one, other]["speed_kph"] = 45 if along in lines[2::8] else 20
            if {one[1], other[1]} == {lines[7], lines[8]} and along not in lines[2::8]:
                graph.remove_edge(one, other)
        return graph


_OPENING = 4 * HOUR  # so that pre-orders can be placed before it
_CHANCES = {
    **{"patience": 0.65, "shifts": 0.4, "mixed fleet": 0.25, "traffic": 0.3, "noise": 0.35},
    **{"refusals": 0.2, "deadlines": 0.25, "batteries": 0.12, "streets": 0.15, "no moves": 0.12},
    **{"horizon": 0.12, "limit aboard": 0.12, "priorities": 0.1},
}
DUTIES = {"windows": 0.22, "depots": 0.22, "breaks": 0.2, "split shifts": 0.12, "volume": 0.15}
PEOPLE = {"kitchens": 0.25, "customers": 0.2, "offers": 0.2, "admission": 0.08}


def operation(number: int, without: tuple[str, ...] = ()) -> Operation:
    rng = np.random.default_rng([number, 2024])
    name = list(TRADES)[number % len(TRADES)]
    trade = TRADES[name]
    drawn = [feature for feature, chance in _CHANCES.items() if rng.random() < chance]
    features = tuple(feature for feature in drawn if feature not in without)
    side, trip = (1000 * rng.uniform(*span) for span in (trade.side_km, trade.trip_km))
    speed, service = rng.uniform(*trade.speed_kmh) / 3.6, MINUTE * rng.uniform(*trade.service_min)
    sites = side * rng.beta(2.5, 2.5, (rng.choice(trade.sources), 2))
    max_claims, claims = int(rng.choice(trade.max_claims)), int(120 * 8 ** rng.random() ** 1.5)

    # Load is the work of the average hour, over what the fleet could do with a little batching.
    load, job = 0.2 * 7.5 ** rng.random(), 1.6 * trip / speed + 2 * service
    couriers = claims * job / (trade.hours * HOUR * load * max_claims**0.3)
    patience = MINUTE * rng.uniform(*trade.patience_min)
    deadline = ("pickup_by", job * rng.uniform(0.4, 2)), ("deliver_by", job * rng.uniform(1.5, 4))
    intervals = ["10s", "30s", "30s", "1min", "2min", "5min", "on_arrival"]
    keys = {
        "name": f"league-{number}",
        "clock": "06:00",
        "dispatch_interval": str(rng.choice(intervals)),
        "claims": {
            f"{stop}_service": {"distribution": "gamma", "shape": 6, "scale": f"{service / 6}s"}
            for stop in ("pickup", "dropoff")
        },
        "couriers": {"speed": f"{speed}m/s"},
        "rules": {"shared_service": str(rng.choice(["never", "pickups"]))},
        "travel": {"snap_limit": "1km"} if "streets" in features else {"detour": 1.25},
        "uncertainty": {},
    }
    if "horizon" in features:
        keys["horizon"] = f"{_OPENING + trade.hours * HOUR}s"
    if "limit aboard" in features:
        keys["rules"] |= {"max_aboard": f"{2.5 * job}s", "single_source": bool(len(sites))}
    _add_features(keys, features, rng, side, trip, speed, couriers)
    preparation = MINUTE * rng.uniform(*trade.preparation_min)
    busiest = 1.8 * claims / (trade.hours * HOUR) / max(len(sites), 1) ** (2 / 3)
    people = _people(number, job, preparation, trip, max_claims, busiest * bool(len(sites)))
    people = {name: section for name, section in people.items() if name not in without}
    keys, features = keys | people, (*features, *people)
    duties, window = _add_duties(keys, number, without, trade.hours * HOUR, max_claims)
    features += duties
    if "offers" in people:
        keys["couriers"]["pay"] = {"per_claim": 1.0}
    return Operation(
        number,
        name,
        features,
        keys,
        side,
        trip,
        sites,
        preparation,
        patience if "patience" in features else None,
        deadline[rng.integers(2)] if "deadlines" in features else None,
        claims,
        max(2, round(couriers * (1.25 if "shifts" in features else 1))),
        max_claims,
        window,
    )


def _add_duties(
    keys: dict[str, Any], number: int, without: tuple[str, ...], length: float, max_claims: int
) -> tuple[tuple[str, ...], float]:
    """Those that are drawn, and the length of a delivery window."""
    rng = np.random.default_rng([number, 2026])
    drawn = [name for name, chance in DUTIES.items() if rng.random() < chance]
    duties = tuple(name for name in drawn if name not in without)
    rule = {"after": f"{length * rng.uniform(0.4, 0.7)}s", "spread": f"{length * 0.3}s"}
    choices = {
        "depots": {"returns": str(rng.choice(["when_empty", "when_empty", "shift_end"]))},
        "breaks": {"breaks": [rule | {"length": f"{rng.uniform(10, 40)}min"}]},
        "volume": {"max_volume": max(3.0, max_claims * rng.uniform(0.6, 1.2))},
    }
    for name in duties:
        keys["couriers"] |= choices.get(name, {})
    return duties, MINUTE * rng.choice([15, 30, 60, 120])


def _people(
    number: int, job: float, preparation: float, trip: float, max_claims: int, busiest: float
) -> dict[str, Any]:
    """Sections of the scenario. `busiest` is the peak rate of claims at the largest source."""
    rng = np.random.default_rng([number, 2025])
    patient = {"loc": f"{preparation + job * rng.uniform(1, 2.5)}s"}
    patient["scale"] = f"{job * rng.uniform(1, 4)}s"
    least = {"distribution": "lognorm", "shape": 0.4, "scale": rng.uniform(0.3, 0.7) * HOUR / job}
    cooks = math.ceil(busiest * preparation * rng.uniform(0.8, 1.4))
    sections = {
        "kitchens": {"cooks": cooks, "tells": bool(rng.random() < 0.6)},
        "customers": {
            "tolerance": {"distribution": "uniform", **patient},
            "padding": f"{job / 4}s",
        },
        "offers": {"least_hourly": least, "delay": f"{rng.uniform(5, 45)}s"},
        "admission": {"trip": f"{1.3 * trip}m", "load": max_claims * rng.uniform(0.8, 2)},
    }
    drawn = [name for name, chance in PEOPLE.items() if rng.random() < chance]
    return {name: sections[name] for name in drawn if name != "kitchens" or cooks}


def _add_features(
    keys: dict[str, Any],
    features: tuple[str, ...],
    rng: np.random.Generator,
    side: float,
    trip: float,
    speed: float,
    couriers: float,
) -> None:
    if "mixed fleet" in features:
        slow = {"speed": f"{speed * rng.uniform(0.25, 0.7)}m/s"}
        slow |= {"range": f"{trip}m"} if rng.random() < 0.6 else {}
        keys["couriers"]["types"] = {"usual": {}, "slow": slow}
    if "traffic" in features:
        rush = np.exp(-(((np.arange(24) - rng.uniform(10, 14)) / 2) ** 2))
        keys["travel"]["hourly_speed"] = (1 - rng.uniform(0.2, 0.55) * rush).tolist()
    if "noise" in features:
        spreads = rng.uniform(0.05, 0.4, 3).tolist()
        keys["uncertainty"] |= dict(zip(("travel", "preparation", "service"), spreads, strict=True))
    if "refusals" in features:
        keys["uncertainty"]["refusal"] = rng.uniform(0.05, 0.4)
    if "batteries" in features:
        places = max(1, round(couriers * rng.uniform(0.04, 0.2)))
        keys["couriers"]["battery"] = f"{side * rng.uniform(4, 8)}m"
        keys["charging"] = {
            "full_in": f"{rng.uniform(20, 90)}min",
            "chargers": [
                {"x": f"{x}m", "y": f"{y}m", "places": places}
                for x, y in side * rng.uniform(0.25, 0.75, (2, 2))
            ],
        }
    if "no moves" in features:
        keys["rules"] |= {"move": False, "divert": bool(rng.random() < 0.5)}
