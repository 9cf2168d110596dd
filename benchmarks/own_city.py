"""What training on one operation gains over a `lookahead` that is tuned to it.

python benchmarks/own_city.py OUT [OPERATION]… [--time 10min]

Both minimise the priced cost, and are compared on days that neither saw. What is *avoidable* of
that cost is the total less that of a courier at every source, who rides only the claim's trip.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import desim
from desim.experiments.ceiling import earliest_deliveries
from desim.results.money import priced_cost
from desim.scenario.prices import prices_of
from desim.statistics.intervals import estimate
from desim.training import train
from desim.units import parse_quantity

FRESH_DAYS = range(500, 530)
FOOD = {"lost_claim": 10, "waiting_minute": 0.2, "late_minute": 0.4, "km": 0.3}
RIDES = {"lost_claim": 15, "waiting_minute": 0.4, "km": 0.4}
GROCERIES = {"lost_claim": 20, "waiting_minute": 0.1, "late_minute": 0.5, "km": 0.5}
OPTIONS = ("lost_claim", "late_minute", "km", "overtime_hour")


def calibrated(out: Path) -> desim.Scenario:
    """The new days of a model that is calibrated to the bundled log."""
    if not (out / "model").exists():
        bundled = Path(__file__).parents[1] / "scenarios"
        log, roster = bundled / "sample-orders.csv.gz", bundled / "sample-shifts.csv.gz"
        desim.calibrate(log, roster).save(out / "model")
    keys = {"money": FOOD, "couriers.pay.overtime_hour": 15}
    return desim.load_scenario(out / "model" / "new-days.toml", keys)


OPERATIONS = {
    "calibrated": calibrated,
    "commute": lambda out: desim.load_scenario("commute", {"money": RIDES}),
    "dark-store": lambda out: desim.load_scenario(
        "dark-store", {"money": GROCERIES, "couriers.pay.overtime_hour": 20}
    ),
    "marketplace": lambda out: desim.load_scenario(
        "marketplace", {"money.waiting_minute": 0.1, "kitchens.tells": False}
    ),
}


def unavoidable(scenario: desim.Scenario, seed: int) -> float:
    claims = scenario.day(seed).claims | earliest_deliveries(scenario, seed)
    rides = {"distance": claims["trip"][~np.isnan(claims["delivered"])], "overtime": np.zeros(1)}
    return priced_cost(prices_of(scenario.settings), claims, rides)


def tuned_lookahead(scenario: desim.Scenario) -> str:
    """Every option is searched, each price from half the true one to twice it.

    Only the prices' ratios matter, so that of waiting stays.
    """
    prices = prices_of(scenario.settings)._asdict()
    ranges = {name: (prices[name] / 2, prices[name] * 2.0) for name in OPTIONS if prices[name]}
    ranges = {f"dispatcher.{k}": span for k, span in (ranges | {"completion": (0.2, 5.0)}).items()}
    start = scenario.with_overrides({"dispatcher": "lookahead"})
    found = desim.tune(start, ranges, "priced_cost", trials=15 * len(ranges))
    return found.scenario.settings.dispatcher


def figures(scenario: desim.Scenario, dispatcher: str, seed: int) -> list[float]:
    metrics = desim.simulate(scenario, dispatcher, seed).metrics
    return [metrics[name] for name in ("priced_cost", "completion_rate", "click_to_delivery_s")]


def contest(scenario: desim.Scenario, out: Path, seconds: float) -> None:
    if not (kept := out.with_suffix(".tuned")).exists():
        kept.write_text(tuned_lookahead(scenario))
    tuned, began = kept.read_text(), time.monotonic()
    no_test = {"test_days": 1, "baselines": []}
    (summary,) = train(scenario, "learned", out, seconds=seconds, options=no_test)
    print(f"{summary['iterations']} iterations; {time.monotonic() - began:.0f} s in all; {tuned}")
    entrants = {
        "tuned lookahead": tuned,
        "lookahead": "lookahead",
        "learned": summary["dispatcher"],
    }
    least, rival = np.array([unavoidable(scenario, seed) for seed in FRESH_DAYS]), None
    for label, who in entrants.items():
        days = np.array(Parallel(-1)(delayed(figures)(scenario, who, day) for day in FRESH_DAYS))
        avoidable = days[:, 0] - least
        rival = avoidable if rival is None else rival
        saved = estimate((rival - avoidable) / rival.mean(), 0.95)
        print(
            f"{label:>16}: CR {days[:, 1].mean():.3f}, CTD {days[:, 2].mean():.0f} s, "
            f"cost {days[:, 0].mean():.0f}, avoidable {avoidable.mean():.0f}, "
            f"saving {saved.mean:+.1%} [{saved.low:+.1%}, {saved.high:+.1%}]",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("operations", nargs="*", default=list(OPERATIONS))
    parser.add_argument("--time", default="10min", help="for each training")
    given = parser.parse_args()
    given.out.mkdir(exist_ok=True)
    for name in given.operations:
        print(name, flush=True)
        contest(
            OPERATIONS[name](given.out), given.out / name, parse_quantity(given.time, "duration")
        )


if __name__ == "__main__":
    main()
