"""Awkward shapes of day, each at two sizes ten times apart.

python benchmarks/shapes.py [--shapes NAME ...] [--dispatchers NAME ...]

Figures are CPU seconds of `desim.simulate`, the least of three runs if they are short.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from measuring import cpu_seconds

import desim

SIDE, DAY = 5000.0, 86_400.0
DISPATCHERS = ["random", "greedy", "hungarian", "insertion", "lookahead"]


def town(
    claims: int,
    couriers: int,
    max_claims: int = 1,
    span: float = 0.0,
    one_source: bool = False,
    one_start: bool = False,
) -> desim.Scenario:
    """Claims come evenly over `span` seconds, and never cancel."""
    random = np.random.default_rng(1)
    names = ["source_x", "source_y", "destination_x", "destination_y"]
    table = pd.DataFrame(random.uniform(0, SIDE, (claims, 4)), columns=names)
    table["created"] = np.linspace(0, span, claims)
    fleet = pd.DataFrame(random.uniform(0, SIDE, (couriers, 2)), columns=["x", "y"])
    if one_source:
        table[["source_x", "source_y"]] = SIDE / 2
    if one_start:
        fleet[["x", "y"]] = SIDE / 2
    keys = {"couriers": {"speed": "18km/h", "max_claims": max_claims}}
    return desim.Scenario(keys, claims=table, couriers=fleet.assign(start=0.0, end=np.inf))


# Each shape's day as a function of its size, and the smaller size.
SHAPES: dict[str, tuple[Callable[[int], desim.Scenario], int]] = {
    "one-point": (lambda size: town(size, size, one_source=True, one_start=True), 1000),
    "one-start": (lambda size: town(size, size, one_start=True), 1000),
    "queue": (lambda size: town(size, 20), 1000),
    "long-routes": (lambda size: town(2 * size, 2, size, one_source=True), 20),
    "sparse-year": (lambda days: town(100, 3, span=days * DAY), 36),
}


def measure(scenario: desim.Scenario, dispatcher: str) -> tuple[float, dict[str, float]]:
    metrics: dict[str, float] = {}
    run = partial(desim.simulate, scenario, dispatcher)
    times = [cpu_seconds(lambda: metrics.update(run().metrics))]
    if times[0] < 0.5:
        times += [cpu_seconds(run), cpu_seconds(run)]
    return min(times), metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--dispatchers", nargs="+", default=DISPATCHERS)
    options = parser.parse_args()
    for name in options.shapes:
        make, size = SHAPES[name]
        for dispatcher in options.dispatchers:
            desim.simulate(make(size // 5), dispatcher)  # It may compile.
            small, _ = measure(make(size), dispatcher)
            large, metrics = measure(make(10 * size), dispatcher)
            print(
                f"{name:12}{dispatcher:10}{small:6.3f} s at {size:,}, {large:6.3f} s at "
                f"{10 * size:,}: {large / small:4.1f}×; CR {metrics['completion_rate']:.3f}, "
                f"CTD {metrics['click_to_delivery_s']:,.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
