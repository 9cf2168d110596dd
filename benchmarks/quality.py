"""How well the dispatchers deliver, on days that none was tuned or trained on.

python benchmarks/quality.py [pooled] [day] [city] [grubhub]

`grubhub` reads the instance folders and published.csv under $DESIM_DATA/grubhub.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import desim
from desim.statistics.intervals import estimate

DISPATCHERS = ["hungarian", "insertion", "lookahead", "learned"]
SEEDS = range(100, 120)
CR, CTD = "completion_rate", "click_to_delivery_s"
TRIPS_KM = [0, 10, 20, 30, np.inf]


def figures(result: desim.Result, by_trip: bool) -> dict[str, float]:
    metrics, claims = result.metrics, result.claims
    found = {
        "CR": metrics[CR],
        "CTD s": metrics[CTD],
        "p95 s": metrics["click_to_delivery_p95_s"],
        "overtime min/courier": metrics["overtime_s"] / metrics["couriers"] / 60,
        "km/delivery": metrics["distance_per_delivery_m"] / 1000,
    }
    if by_trip:
        lengths = pd.cut(claims["trip"] / 1000, TRIPS_KM, right=False)
        rates = (claims["status"] == "delivered").groupby(lengths, observed=False).mean()
        found |= {f"CR {span.left:g}–{span.right:g} km": rate for span, rate in rates.items()}
    return found


def over_seeds(name: str, overrides: dict[str, object], by_trip: bool = False) -> None:
    scenario = desim.load_scenario(name, overrides)
    days = {
        who: pd.DataFrame(figures(desim.simulate(scenario, who, seed), by_trip) for seed in SEEDS)
        for who in DISPATCHERS
    }
    print(f"\n{name} {overrides or ''}, seeds {SEEDS[0]} to {SEEDS[-1]}")
    print(pd.DataFrame({who: runs.mean() for who, runs in days.items()}).T.round(4).to_string())
    for who, base in [
        ("lookahead", "hungarian"),
        ("learned", "hungarian"),
        ("learned", "lookahead"),
    ]:
        rate, time = (
            estimate((days[who] - days[base])[k].to_numpy(), 0.95) for k in ("CR", "CTD s")
        )
        print(
            f"{who} − {base}: CR {rate.mean:+.4f} [{rate.low:+.4f}, {rate.high:+.4f}], "
            f"CTD {time.mean:+.0f} s [{time.low:+.0f}, {time.high:+.0f}]",
            flush=True,
        )


def grubhub() -> None:
    folder = Path(os.environ.get("DESIM_DATA", "../shared/data")) / "grubhub"
    rows = {}
    for instance in sorted(path for path in folder.iterdir() if path.is_dir()):
        scenario, row = desim.load_scenario(instance), {}
        for who in ("hungarian", "lookahead", "learned"):
            metrics = desim.simulate(scenario, who).metrics
            row |= {f"{who} CR": metrics[CR], f"{who} min": metrics[CTD] / 60}
        rows[instance.name] = row
    table = pd.DataFrame(rows).T.join(pd.read_csv(folder / "published.csv", index_col=0))
    table.loc["mean of the published days"] = table.dropna().mean()
    print("", table.round(4).to_string(), sep="\n")


PARTS = {
    "pooled": lambda: over_seeds("hard-pooled", {}, by_trip=True),
    "day": lambda: over_seeds("hard-pooled", {"horizon": "24h"}, by_trip=True),
    "city": lambda: over_seeds("city", {}),
    "grubhub": grubhub,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
