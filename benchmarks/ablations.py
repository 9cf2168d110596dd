"""The Delivery-RL study's ablations, and the suspected causes of its collapses, on a small budget.

    python benchmarks/ablations.py --out runs/ablations

It prints a Markdown table. Run again, it goes on where it stopped.
"""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

from desim import simulate
from desim.training import RECORD, train
from desim.training.scores import mean_scores

TEST_DAYS = 5
SMALL = {"days": 3, "minibatch": 64, "validation_days": 1, "test_days": TEST_DAYS, "baselines": []}
FROM_SCRATCH = {"cloning": 0, "iterations": 4}
# With few candidates even a blind choice is a near one.
WIDE = {**FROM_SCRATCH, "candidates": 12, "terms": {"assigned": 1, "arrival_km": -1}}
CLONE = {"cloning": 1, "iterations": 1, "minibatch": 32, "cloning_rate": 0.001}
AFTER_CLONING = {"cloning": 0.15, "iterations": 6}
UNBOUNDED = {"clip": None, "most_kl": None}


class Variant(NamedTuple):
    scenario: str
    options: dict[str, Any]


SCORES = ("completion_rate", "click_to_delivery_s", "arrival_distance_m")
VARIANTS = {
    "reward-additive": Variant("easy", WIDE),
    "reward-densified": Variant("easy", WIDE | {"reward": "densified"}),
    "reward-sparse": Variant("easy", WIDE | {"reward": "sparse"}),
    "no-distances": Variant("easy", WIDE | {"features": "place,job,time,load,fleet"}),
    "only-distances": Variant("easy", WIDE | {"features": "distance"}),
    **{
        f"clone-{size}": Variant("hard", CLONE | {"size": size})
        for size in ("tiny", "medium", "big")
    },
    "ppo": Variant("hard", AFTER_CLONING),
    "ppo-densified": Variant("hard", AFTER_CLONING | {"reward": "densified"}),
    "ppo-discount-by-claim": Variant("hard", AFTER_CLONING | {"discount": "claim"}),
    "ppo-no-bootstrap": Variant("hard", AFTER_CLONING | {"bootstrap": False}),
    "ppo-unnormalised": Variant("hard", AFTER_CLONING | {"normalise": False}),
    "ppo-unbounded": Variant("hard", AFTER_CLONING | UNBOUNDED),
}


def final_scores(variant: Variant, out: Path, seeds: int, scale: int) -> list[list[float]]:
    """Of each seed's last checkpoint: selecting the best one would hide a collapse."""
    options = SMALL | variant.options | {"iterations": variant.options["iterations"] * scale}
    record = json.loads((out / RECORD).read_text()) if (out / RECORD).exists() else {}
    summaries = record.get("summaries", [])
    if len(summaries) != seeds or record["options"] != options:
        resume = bool(record)
        summaries = train(
            variant.scenario, "transformer", out, seeds=seeds, resume=resume, options=options
        )
    return [[summary[f"{name}[final]"] for name in SCORES] for summary in summaries]


def print_row(scenario: str, name: str, scores: Any) -> None:
    cells = (
        "none" if score is None else format(score, style)
        for score, style in zip(scores, (".3f", ",.0f", ",.0f"), strict=True)
    )
    print("|", " | ".join([scenario, name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--only", nargs="+", choices=VARIANTS, default=list(VARIANTS), metavar="NAME"
    )
    parser.add_argument("--seeds", type=int, default=1, help="training seeds, a row each")
    parser.add_argument("--scale", type=int, default=1, help="a factor on every budget")
    arguments = parser.parse_args()

    print("| scenario | variant | CR | CTD (s) | arrival distance (m) |\n" + "| --- " * 5 + "|")
    for scenario in dict.fromkeys(VARIANTS[name].scenario for name in arguments.only):
        for baseline in ("random", "greedy", "hungarian"):
            days = [simulate(scenario, baseline, day).metrics for day in range(TEST_DAYS)]
            print_row(scenario, baseline, map(mean_scores(days, SCORES).get, SCORES))
    for name in arguments.only:
        variant, out = VARIANTS[name], arguments.out / name
        for scores in final_scores(variant, out, arguments.seeds, arguments.scale):
            print_row(variant.scenario, name, scores)


if __name__ == "__main__":
    main()
