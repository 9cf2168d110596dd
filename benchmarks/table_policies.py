"""The two table policies against their baselines, on days that nothing was tuned on.

python benchmarks/table_policies.py rules|warehouse|city|commute|scale [--days 20] [--out DIR]

Trainings are kept in DIR, if given, and are not repeated.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from board import write_scenario

import desim
from desim.dispatchers.tabular.warehouse_learning import first_table
from desim.dispatchers.tabular.warehouse_policy import WarehousePolicy
from desim.dispatchers.tabular.zone_value import ValueTable, ZoneValue
from desim.statistics.intervals import estimate
from desim.training import RECORD, train

UNDERSTAFFED = {"couriers.max_claims": 1, "claims.scale": 1.5, "uncertainty": None}
TUNING_DAYS = range(1000, 1008)
THRESHOLDS = [
    {"charging.below": below / 10, "charging.up_to": up_to / 10}
    for below in range(8)
    for up_to in sorted({below + 3, 10})
]
METRICS = ("completion_rate", "click_to_delivery_s", "total_waiting_s", "distance_per_delivery_m")


def run(scenario: Any, dispatcher: Any, days: range) -> dict[str, np.ndarray]:
    runs = [desim.simulate(scenario, dispatcher, day).metrics for day in days]
    return {name: np.array([metrics[name] for metrics in runs]) for name in METRICS}


def trained(scenario: Any, policy: str, out: Path, **keys: Any) -> list[str]:
    options = {"test_days": 1, "baselines": []}  # The tests are made here.
    summaries = train(
        scenario, policy, out, resume=(out / RECORD).exists(), options=options, **keys
    )
    return [summary["dispatcher"] for summary in summaries]


def show(label: str, runs: dict, baseline: dict, metric: str, scale: float, unit: str) -> None:
    gap = estimate((runs[metric] - baseline[metric]) * scale, 0.95)
    rate, delivery, waiting, metres = (runs[name].mean() for name in METRICS)
    print(
        f"{label:44} CR {rate:.4f}  CTD {delivery:6.0f} s  waiting {waiting / 3600:5.1f} h  "
        f"{metres / 1000:5.2f} km  {gap.mean:+.2f} {unit} ({gap.low:+.2f} to {gap.high:+.2f})",
        flush=True,
    )


def rules(days: range, out: Path) -> None:
    scenario, rows = desim.load_scenario("warehouse"), {}
    for name in ("greedy", "hungarian"):
        waiting = [
            run(scenario.with_overrides(rule), name, TUNING_DAYS)["total_waiting_s"].mean()
            for rule in THRESHOLDS
        ]
        best = THRESHOLDS[np.argmin(waiting)]
        label = "{}, charging below {} up to {}".format(name, *best.values())
        rows[label] = run(scenario.with_overrides(best), name, days)
    against_the_first(rows)


def warehouse(days: range, out: Path) -> None:
    scenario = desim.load_scenario("warehouse")
    rows = {"the rule of thumb": run(scenario, WarehousePolicy(first_table(scenario)), days)}
    for seed, name in enumerate(trained(scenario, "warehouse-policy", out, seeds=3)):
        rows[f"warehouse-policy, training seed {seed}"] = run(scenario, name, days)
    against_the_first(rows)


def against_the_first(rows: dict[str, dict]) -> None:
    first = next(iter(rows.values()))
    for label, runs in rows.items():
        show(label, runs, first, "total_waiting_s", 100 / first["total_waiting_s"].mean(), "%")


def zones(name: str, keys: dict[str, Any], rivals: list[str], days: range, out: Path) -> None:
    scenario = desim.load_scenario(name, keys)
    (learned,) = trained(scenario, "zone-value", out)
    rows: dict[str, Any] = {"the flat table": "zone-value:table=flat", "zone-value": learned}
    if (table := ValueTable.load(out)).moves:
        rows["zone-value, without moves"] = ZoneValue(table.changed(moves=False))
    rows |= {name: name for name in rivals}
    flat: dict = {}
    for label, dispatcher in rows.items():
        runs = run(scenario, dispatcher, days)
        show(label, runs, flat := flat or runs, "completion_rate", 100, "points")


def scale(days: range, out: Path) -> None:
    """The afternoon of board.py, at equal density."""
    out.mkdir(parents=True, exist_ok=True)
    desim.simulate(write_scenario(out, 1), "zone-value:table=flat")  # loads the kernels
    for size in (1, 10, 100):
        scenario, began = desim.load_scenario(write_scenario(out, size)), time.process_time()
        metrics = desim.simulate(scenario, "zone-value:table=flat").metrics
        print(
            f"{1000 * size:7,} claims  {time.process_time() - began:5.2f} s  "
            f"CR {metrics['completion_rate']:.4f}  CTD {metrics['click_to_delivery_s']:.0f} s"
        )


PARTS = {
    "rules": rules,
    "warehouse": warehouse,
    "city": partial(zones, "city", UNDERSTAFFED, ["hungarian"]),
    "commute": partial(zones, "commute", {}, ["hungarian", "lookahead"]),
    "scale": scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--days", type=int, default=20)
    parser.add_argument("--out", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[asked.part](range(asked.days), (asked.out or Path(scratch)) / asked.part)
