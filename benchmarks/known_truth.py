"""Invented operations whose truth is known, and the logs and rosters that they would export.

`Operation(number)` draws a city, its kitchens, fleet and dispatcher, and what its log records.
Day 0 is a Monday. Nothing here is told to `desim calibrate` but the two files.
"""

from functools import cache
from pathlib import Path

import house_rules
import numpy as np
import pandas as pd

import desim

FIRST_DAY, OPENS, HOURS = pd.Timestamp("2025-03-03"), 10, 12
# Each with the number of claims that a courier may hold.
DISPATCHERS = [
    ("hungarian", 1),
    (house_rules.one_of_the_nearest, 1),
    ("lookahead", 3),
    (house_rules.fixed_notice, 1),
    (house_rules.soonest_delivery, 2),
    ("hungarian:lead=2min", 1),
    (house_rules.LongestIdle, 1),
    (house_rules.doubles_if_on_the_way, 2),
    ("greedy", 1),
    (house_rules.widening_radius, 1),
    ("insertion", 2),
]
HEADERS = {
    "courier": "rider_id",
    "assigned": "assigned_at",
    "arrived": "arrived_at_restaurant",
    "ready": "food_ready_at",
    "picked_up": "picked_up_at",
    "delivered": "delivered_at",
    "cancelled": "cancelled_at",
}
RECORDS = {
    "every stage": list(HEADERS),
    "courier, assignment, pickup": ["courier", "assigned", "picked_up", "delivered", "cancelled"],
    "pickup": ["picked_up", "delivered", "cancelled"],
    "delivery alone": ["delivered"],
}
_SHAPES = [
    [2, 6, 10, 7, 3, 2, 3, 6, 10, 11, 7, 3],  # lunch and dinner
    [1, 2, 3, 3, 2, 3, 5, 9, 13, 12, 7, 3],  # dinner
    [5, 6, 7, 6, 6, 5, 6, 7, 7, 6, 5, 4],  # steady
]
_WEEK = [0.85, 0.9, 0.95, 1.0, 1.2, 1.2, 1.05]


class Operation:
    def __init__(self, number, orders_a_day=None, record=None):
        rng = self._rng = np.random.default_rng([number, 14])
        self.number = number
        self.dispatcher, max_claims = DISPATCHERS[number % len(DISPATCHERS)]
        self.record = record or list(RECORDS)[number % len(RECORDS)]
        volume = rng.choice([250, 350, 500, 700])
        shape = np.array(_SHAPES[rng.integers(len(_SHAPES))], float)
        self.hourly = shape / shape.sum() * (orders_a_day or volume)
        self.demand = self._draw_demand(rng.uniform(4, 10), rng.uniform(1.3, 3.2))
        self.rules = self._draw_rules(max_claims)
        self.mixed = "types" in self.rules["couriers"]
        self.ease = rng.uniform(0.95, 1.25)
        self.following = rng.uniform(0.6, 1.0)  # how closely shifts follow demand

    def _draw_demand(self, side, trip):
        rng = self._rng
        spots = [
            {"x": f"{x:.2f}km", "y": f"{y:.2f}km", "spread": f"{rng.uniform(0.3, 1):.2f}km"}
            for x, y in rng.uniform(0.25, 0.75, (rng.integers(1, 5), 2)) * side
        ]
        return {
            "clock": f"{OPENS}:00",
            "area": {"width": f"{side:.2f}km", "height": f"{side:.2f}km"},
            "claims": {
                "hourly": [0] * OPENS + self.hourly.tolist() + [0] * (24 - OPENS - HOURS),
                "until": f"{HOURS}h",
                "day_to_day": 0.08,
                "source": {"sites": int(rng.integers(15, 90)), "hot_spots": spots, "uniform": 0.15},
                "trip": {"distribution": "gamma", "shape": 4, "scale": f"{trip / 4:.3f}km"},
            },
            "couriers": {"count": 1, "speed": "20km/h"},
        }

    def _draw_rules(self, max_claims):
        rng = self._rng

        def minutes(name, shape, low, high):
            scale = rng.uniform(low, high) / (shape if name == "gamma" else 1)
            return {"distribution": name, "shape": shape, "scale": f"{scale:.3f}min"}

        def by_hour(depth):
            rush = depth * rng.random() * (self.hourly / self.hourly.max() - 0.5)
            return [1] * OPENS + (1 + rush).round(3).tolist() + [1] * (24 - OPENS - HOURS)

        speed = rng.uniform(14, 28)
        keys = {
            "clock": f"{OPENS}:00",
            "dispatch_interval": str(rng.choice(["15s", "30s", "60s", "120s"])),
            "claims": {
                "preparation": minutes("lognorm", round(rng.uniform(0.2, 0.5), 2), 5, 16),
                "pickup_service": minutes("gamma", 4, 1, 3.5),
                "dropoff_service": minutes("gamma", 4, 1, 4.5),
            },
            "kitchens": {"spread": rng.uniform(0, 0.35), "hourly": by_hour(0.4)},
            "couriers": {"speed": f"{speed:.1f}km/h", "max_claims": max_claims},
            "travel": {"detour": rng.uniform(1.15, 1.5), "hourly_speed": by_hour(-0.35)},
            "uncertainty": {"travel": rng.uniform(0.05, 0.3), "preparation": rng.uniform(0, 0.3)},
        }
        if rng.random() < 0.25:
            keys["travel"] |= {"metric": "manhattan", "detour": 1.05}
        if rng.random() < 0.3:
            keys["claims"]["patience"] = minutes("gamma", 5, 25, 45)
        if rng.random() < 0.3:
            keys["uncertainty"]["refusal"] = rng.uniform(0.1, 0.3)
        if rng.random() < 0.3:
            keys["uncertainty"]["no_show"] = rng.uniform(0.03, 0.1)
        if rng.random() < 0.35:
            keys["couriers"]["types"] = {
                "bicycle": {"speed": f"{speed * 0.8:.1f}km/h"},
                "scooter": {"speed": f"{speed * 1.25:.1f}km/h"},
            }
        return keys

    def __str__(self):
        return getattr(self.dispatcher, "__name__", self.dispatcher)

    @cache  # noqa: B019
    def orders(self, day):
        scenario = desim.Scenario(self.demand).with_overrides({"claims.scale": _WEEK[day % 7]})
        claims = scenario.day(1000 * self.number + day).claims
        names = ["created", "source_x", "source_y", "destination_x", "destination_y"]
        orders = pd.DataFrame({name: claims[name].round() for name in names})
        return orders.assign(id=[f"{day}-{row}" for row in range(len(orders))])

    @cache  # noqa: B019
    def _minutes_an_order(self):
        """What its planner has learnt that a courier needs, from a day with plenty of them."""
        roster = self._shifts(0, np.full(HOURS, self.hourly.max() * 0.9))
        legs = self.run(0, roster, dispatcher="hungarian:lead=4min").legs
        return (legs["left"] - legs["departed"]).sum() / 60 / len(self.orders(0))

    def roster(self, day, staffing=1.0):
        """Planned for the weekday, roughly. `staffing` drops or doubles evenly spread shifts."""
        # Those who send couriers early, or to far restaurants, have learnt to staff for that.
        pooled = self.rules["couriers"]["max_claims"] > 1
        work = self._minutes_an_order() / 60 * self.ease * (0.98 if pooled else 1.22)
        expected = self.following * self.hourly + (1 - self.following) * self.hourly.mean() * 1.25
        shifts = self._shifts(day, expected * _WEEK[day % 7] * work)
        copies = np.diff(np.floor((np.arange(len(shifts) + 1) + day) * staffing + 1e-9))
        shifts = shifts.loc[shifts.index.repeat(copies.astype(int))]
        return shifts.assign(id=[f"r{day}-{row}" for row in range(len(shifts))])

    def _shifts(self, day, wanted):
        rng, on_duty, rows = np.random.default_rng([self.number, day]), np.zeros(HOURS + 6), []
        wanted = np.r_[wanted, wanted[-1] * 0.7] * rng.normal(1, 0.05)
        for hour, count in enumerate(wanted):
            while on_duty[hour] < count:
                length = min(rng.integers(2, 6), HOURS + 1.5 - hour)
                on_duty[hour : hour + int(length)] += 1
                start = max(hour * 3600 + rng.choice([-900, 0, 0, 900]), 0)
                rows.append((start, start + length * 3600))
        homes = self.orders(0).sample(len(rows), replace=True, random_state=rng)
        shifts = pd.DataFrame(rows, columns=["start", "end"])
        shifts["x"], shifts["y"] = (homes[f"destination_{axis}"].to_numpy() for axis in "xy")
        if self.mixed:
            shifts["type"] = rng.choice(["bicycle", "scooter"], len(rows))
        return shifts

    def run(self, day, roster=None, repeat=0, dispatcher=None):
        """What really happens. A roster counts seconds from opening; `repeat` changes the luck."""
        roster = self.roster(day) if roster is None else roster
        scenario = desim.Scenario(self.rules, claims=self.orders(day), couriers=roster)
        seed = 10**6 * (1 + repeat) + 1000 * self.number + day
        return desim.simulate(scenario, dispatcher or self.dispatcher, seed)

    def write_log(self, days, path, flawed=True):
        """If `flawed`, one delivery in a hundred is marked hours late, or not at all."""
        log = pd.concat(self._log_of(day, flawed) for day in days)
        log.to_csv(path, index=False)
        return Path(path)

    def _log_of(self, day, flawed):
        result = self.run(day)
        claims, legs = result.claims, result.legs
        pickups = legs[(legs["kind"] == "pickup") & legs["served"]].set_index("claim")
        claims["arrived"] = claims["id"].map(pickups["arrived"])
        claims["assigned"] = claims["last_assigned"]
        claims["ready"] = claims["ready"].where(claims["picked_up"].notna())
        slips = np.random.default_rng([self.number, day, 1]).random(len(claims)) * flawed
        claims["delivered"] += np.select([slips > 0.995, slips > 0.99], [np.nan, 6 * 3600], 0)
        log = pd.DataFrame({"order_id": claims["id"], "placed_at": _dated(claims["created"], day)})
        for ours, theirs in (("source", "restaurant"), ("destination", "customer")):
            log[f"{theirs}_lat"], log[f"{theirs}_lon"] = _degrees(claims, f"{ours}_")
        for stage in RECORDS[self.record]:
            if claims[stage].notna().any() or "patience" in self.rules["claims"]:
                own = claims[stage]
                log[HEADERS[stage]] = own if stage == "courier" else _dated(own, day)
        return log

    def write_roster(self, days, path, staffing=1.0):
        parts = []
        for day in days:
            shifts = self.roster(day, staffing).reset_index(drop=True)
            part = pd.DataFrame({"rider_id": shifts["id"]})
            part["shift_start"], part["shift_end"] = (
                _dated(shifts[name], day) for name in ("start", "end")
            )
            part["lat"], part["lon"] = _degrees(shifts, "")
            parts.append(part.assign(vehicle=shifts["type"]) if self.mixed else part)
        pd.concat(parts).to_csv(path, index=False)
        return Path(path)


def _dated(seconds, day):
    return FIRST_DAY + pd.Timedelta(days=day, hours=OPENS) + pd.to_timedelta(seconds.round(), "s")


def _degrees(table, place):
    """In the open sea off Brittany, so that nobody takes it for a real city."""
    return (48 + table[place + "y"] / 111_190).round(5), (table[place + "x"] / 74_600 - 8).round(5)
