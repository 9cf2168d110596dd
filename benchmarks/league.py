"""Whether a simple rule beats a dispatcher on any of many unlike operations.

python benchmarks/league.py [--first 3071] [--count 200] [--champion lookahead] [--rival greedy]…

An apparent loss is played again on more days, and counts if it holds on those.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from operations import Operation, operation

import desim

SIMPLE_RULES = ["random", "greedy", "hungarian", "hungarian:lead=3min", "insertion"]
FIRST_DAYS, MORE_DAYS = range(2), range(2, 14)


class Service(NamedTuple):
    completion: float
    seconds: float  # from creation to delivery

    def beats(self, other: "Service") -> bool:
        """As many 3% sooner, a point more and no later, or three more and under 10% later."""
        points, time = 100 * (self.completion - other.completion), self.seconds / other.seconds
        return (
            (points > -0.1 and time <= 0.97)
            or (points >= 1 and time <= 1)
            or (points >= 3 and time < 1.1)
        )

    def __str__(self) -> str:
        return f"{self.completion:.1%} in {self.seconds / 60:.1f} min"


def play(subject: Operation, entrants: list[str], seeds: Iterable[int]) -> dict[str, Service]:
    figures: dict[str, list[list[float]]] = {who: [] for who in entrants}
    for seed in seeds:
        day = subject.day(seed)
        for who in entrants:
            metrics = desim.simulate(day, who, seed).metrics
            figures[who].append([metrics["completion_rate"], metrics["click_to_delivery_s"]])
    # A day on which only scheduled claims are delivered has no delivery time.
    return {who: Service(*np.nanmean(np.array(days, float), 0)) for who, days in figures.items()}


def contest(subject: Operation, champion: str, rivals: list[str]) -> dict[str, Service]:
    """Everybody's service: on the further days too, for a rival who seemed to win."""
    table = play(subject, [champion, *rivals], FIRST_DAYS)
    if any(table[who].beats(table[champion]) for who in rivals):
        return play(subject, [champion, *rivals], MORE_DAYS)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=3071, help="those below were tuned on")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--champion", default="lookahead")
    parser.add_argument("--rival", action="append", help="default: the simple rules")
    parser.add_argument("--workers", type=int, default=-1)
    given = parser.parse_args()
    champion, rivals = given.champion, given.rival or SIMPLE_RULES
    subjects = [operation(number) for number in range(given.first, given.first + given.count)]
    tables = Parallel(given.workers, return_as="generator")(
        delayed(contest)(subject, champion, rivals) for subject in subjects
    )
    wins, losses, played = Counter[str](), Counter[str](), []
    for subject, table in zip(subjects, tables, strict=True):
        played.append(table)
        for who in rivals:
            wins[who] += table[champion].beats(table[who])
            if table[who].beats(table[champion]):
                losses[who] += 1
                print(f"{subject}\n    {who} {table[who]}, against {table[champion]}", flush=True)
    print(f"\n{champion} on {len(subjects)} operations")
    for who in [champion, *rivals]:
        completion = np.mean([table[who].completion for table in played])
        time = np.exp(np.mean([np.log(t[who].seconds / t[champion].seconds) for t in played]))
        record = "" if who == champion else f"; beaten on {wins[who]}, wins on {losses[who]}"
        print(f"{who:>20}: CR {completion:.1%}, CTD × {time:.2f}{record}")


if __name__ == "__main__":
    main()
