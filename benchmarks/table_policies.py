"""The two table policies against their baselines, on days that nothing was tuned on.

python benchmarks/table_policies.py warehouse|city [--days 20] [--out DIR]

Trainings are kept in DIR, if given, and are not repeated.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import desim
from desim.dispatchers.tabular.warehouse_learning import first_table
from desim.dispatchers.tabular.warehouse_policy import WarehousePolicy
from desim.statistics.intervals import estimate
from desim.training import RECORD, train

UNDERSTAFFED = {"couriers.max_claims": 1, "claims.scale": 1.5, "uncertainty": None}
TUNING_DAYS = range(1000, 1008)
THRESHOLDS = [
    {"charging.below": below / 10, "charging.up_to": up_to / 10}
    for below in range(8)
    for up_to in sorted({below + 3, 10})
]
METRICS = ("completion_rate", "click_to_delivery_s", "total_waiting_s", "late_share")


def run(scenario: Any, dispatcher: Any, days: range) -> dict[str, np.ndarray]:
    runs = [desim.simulate(scenario, dispatcher, day).metrics for day in days]
    return {name: np.array([metrics[name] for metrics in runs]) for name in METRICS}


def trained(scenario: Any, policy: str, out: Path, **keys: Any) -> list[str]:
    summaries = train(scenario, policy, out, resume=(out / RECORD).exists(), **keys)
    return [summary["dispatcher"] for summary in summaries]


def show(label: str, runs: dict, baseline: dict, metric: str, scale: float, unit: str) -> None:
    gap = estimate((runs[metric] - baseline[metric]) * scale, 0.95)
    rate, delivery, waiting, late = (runs[name].mean() for name in METRICS)
    print(
        f"{label:44} CR {rate:.4f}  CTD {delivery:6.0f} s  waiting {waiting / 3600:5.1f} h  "
        f"late {late:5.1%}  {gap.mean:+.2f} {unit} ({gap.low:+.2f} to {gap.high:+.2f})",
        flush=True,
    )


def warehouse(days: range, out: Path) -> None:
    scenario, rows = desim.load_scenario("warehouse"), {}
    for name in ("greedy", "hungarian"):
        waiting = [
            run(scenario.with_overrides(rule), name, TUNING_DAYS)["total_waiting_s"].mean()
            for rule in THRESHOLDS
        ]
        best = THRESHOLDS[np.argmin(waiting)]
        label = "{}, charging below {} up to {}".format(name, *best.values())
        rows[label] = run(scenario.with_overrides(best), name, days)
    rows["the rule of thumb"] = run(scenario, WarehousePolicy(first_table(scenario)), days)
    for seed, name in enumerate(trained(scenario, "warehouse-policy", out, seeds=5)):
        rows[f"warehouse-policy, training seed {seed}"] = run(scenario, name, days)
    greedy = next(iter(rows.values()))
    for label, runs in rows.items():
        show(label, runs, greedy, "total_waiting_s", 100 / greedy["total_waiting_s"].mean(), "%")


def city(days: range, out: Path) -> None:
    scenario = desim.load_scenario("city", UNDERSTAFFED)
    (learned,) = trained(scenario, "zone-value", out)
    hungarian, flat, table = (
        run(scenario, name, days) for name in ("hungarian", "zone-value:table=flat", learned)
    )
    for label, runs, baseline in [
        ("hungarian", hungarian, hungarian),
        ("zone-value without a table", flat, hungarian),
        ("zone-value", table, hungarian),
        ("zone-value, against no table", table, flat),
    ]:
        show(label, runs, baseline, "completion_rate", 100, "points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["warehouse", "city"])
    parser.add_argument("--days", type=int, default=20)
    parser.add_argument("--out", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        part = {"warehouse": warehouse, "city": city}[asked.part]
        part(range(asked.days), (asked.out or Path(scratch)) / asked.part)
