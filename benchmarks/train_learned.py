"""Train one set of weights for `learned` on the league and on `hard-pooled`.

python benchmarks/train_learned.py OUT [--iterations N] [--workers N]

Run it again to go on after an interruption. OUT/final.safetensors has the weights.
"""

import argparse
from itertools import count
from pathlib import Path

from operations import operation

import desim
from desim.dispatchers.neural.learned.evolution import Course, Evolution, Options
from desim.dispatchers.neural.learner import train_network
from desim.training import Job

TUNED_ON = 3000  # The league's later numbers are kept for testing.
MOST_CLAIMS = 350
TAIL = 2.5  # % over `hungarian`'s


def league_day(day: int) -> desim.Scenario:
    """The largest operations would take most of the time, and teach no more."""
    subjects = (operation(number % TUNED_ON) for number in count(day))
    return next(each for each in subjects if each.claims <= MOST_CLAIMS).day(day)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--iterations", type=int, default=780)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    morning = desim.load_scenario("hard-pooled")
    whole_day = morning.with_overrides({"horizon": "24h"})
    courses = [
        Course(lambda day: morning, 3, "hungarian", TAIL),
        Course(league_day, 3),
        Course(lambda day: whole_day, 1, "hungarian", TAIL, weight=2),
    ]
    options = Options(iterations=given.iterations, workers=given.workers, days=0)
    given.out.mkdir(exist_ok=True)
    job = Job(courses[0].scenario_of, given.out, 0, None, "cpu", True, print)
    print(train_network(job, Evolution(courses, {}, options, job.seed), options))


if __name__ == "__main__":
    main()
