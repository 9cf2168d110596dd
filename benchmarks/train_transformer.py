"""Train one set of weights for `transformer` across the league.

python benchmarks/train_transformer.py --out DIR [--device cuda] [--workers 16] [KEY=VALUE]…
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np
from operations import operation

import desim
from desim.learning.days import MOST_DAYS, validation_days
from desim.scenario.parsing import parse_override
from desim.training import train

TRAINING, VALIDATION = range(3000), range(3000, 3071)
# The league has no fleet as large as theirs.
BUNDLED = {"easy": 0.02, "hard": 0.04, "hard-pooled": 0.04}
STRETCHED = 0.3  # the share of the league's days that are taken beyond its own ranges

OPTIONS = {
    "credit": "claim",
    "iterations": 100,
    "days": 128,
    "minibatch": 512,
    "validation_days": len(VALIDATION),
    "test_days": 1,
    "baselines": [],
}


def scenario_of(day: int) -> desim.Scenario:
    if day < validation_days(MOST_DAYS).stop:
        return operation(VALIDATION[day % len(VALIDATION)]).day(day)
    rng = np.random.default_rng(day)
    if name := rng.choice([*BUNDLED, ""], p=[*BUNDLED.values(), 1 - sum(BUNDLED.values())]):
        return desim.load_scenario(str(name))
    subject = operation(int(rng.choice(TRAINING)))
    if rng.random() < STRETCHED:
        size, staffing = 8 ** -rng.random(), 2 ** rng.uniform(-1, 1)
        subject = subject.varied(
            keys=subject.keys | {"reveal": ["patience"] * (rng.random() < 0.3)},
            claims=round(subject.claims * size),
            couriers=max(1, round(subject.couriers * size * staffing)),
            patience=20 * 100 ** rng.random() if rng.random() < 0.6 else subject.patience,
            trip=subject.trip * (4 ** -rng.random() if rng.random() < 0.3 else 1),
        )
    return subject.day(day)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("options", nargs="*", metavar="KEY=VALUE")
    given = parser.parse_args()
    options = OPTIONS | {"workers": given.workers} | dict(map(parse_override, given.options))
    (summary,) = train(
        scenario_of,
        "transformer",
        given.out,
        device=given.device,
        seconds=given.seconds,
        options=options,
        report=partial(print, flush=True),
    )
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
