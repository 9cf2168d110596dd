"""A back-test in plain words."""

from typing import Literal, NamedTuple

import numpy as np

from ..account import Account, Cell, Table
from ..phrases import counted, listed, terms
from .findings import Breakdown, Findings, Stage

# The model passes if it misses by no more: the mean by this share of it, or by up to the second
# where the days are too few to tell; the KS distance; and the completion rate.
_MEAN, _MEAN_AT_MOST, _SPREAD, _COMPLETION = 1 / 30, 0.1, 0.06, 0.02
_STAGE, _ANY_STAGE = 0.15, 0.01  # of its median, or of the whole delivery
_OF_THE_FLEET = ("assigned", "arrived")  # stages that end so depend on every other order
_NO_OUTCOMES = "The log has no delivery times (claims.columns.observed_delivered)"
_TERMS = {
    "The average": "What you would get by expecting the same, average time for every order.",
    "Chance": "What even a perfect model would miss by, with so few orders in each group.",
    "Load": "Orders in about the last hour, for each courier on duty if there is a roster.",
    "KS distance": "The largest gap between the shares of real and simulated orders that are "
    "delivered within any one time. 0 is a perfect match.",
}


class Verdict(NamedTuple):
    grade: Literal["good", "partial", "poor", "none"]
    sentences: list[str]


def minutes(seconds: float, sign: str = "") -> str:
    return f"{seconds / 60:{sign}.1f} min"


def _fits(stage: Stage, whole: float) -> bool:
    return abs(stage.simulated - stage.real) <= max(_STAGE * stage.real, _ANY_STAGE * whole)


def _follows(pattern: Breakdown, whole: float) -> bool:
    return pattern.error <= max(0.75 * pattern.baseline, 2 * pattern.chance, _MEAN * whole)


def verdict_of(found: Findings) -> Verdict:
    if not found.comparable:
        lacking = "The model delivered nothing" if "delivered" in found.orders else _NO_OUTCOMES
        return Verdict("none", [f"{lacking}, so there is nothing to compare."])
    figures = found.scores
    real, bias = figures["real_mean_s"], figures["bias_s"]
    lost = figures["simulated_completion_rate"] - figures["real_completion_rate"]
    allowed = np.clip(2 * figures["bias_error_s"], _MEAN * real, _MEAN_AT_MOST * real)
    faults = []
    if abs(bias) > allowed:
        faults.append(f"it is {minutes(abs(bias))} too {'slow' if bias > 0 else 'fast'}")
    if abs(lost) > _COMPLETION:
        faults.append(
            f"it delivers {abs(lost):.0%} of the orders too {'many' if lost > 0 else 'few'}"
        )
    if figures["ks_distance"] > _SPREAD + 1 / np.sqrt(figures["orders"]):
        faults.append("its times are spread differently")
    stages = [stage for stage in found.stages if not _fits(stage, real)]
    patterns = [name for name, each in found.breakdowns.items() if not _follows(each, real)]
    gaps = [f"the stage “{stage.label.lower()}”" for stage in stages]
    gaps += [f"the pattern by {name}" for name in patterns]

    days = "days that it had not seen" if found.unseen else "these days"
    if faults:
        first = f"The model does not reproduce {days}: {listed(faults)}. Do not decide by it yet."
    elif gaps:
        first = f"The model reproduces the delivery times of {days}, but not {listed(gaps)}."
    else:
        first = f"The model reproduces {days}."
    second = (
        f"Really, {figures['real_completion_rate']:.1%} of orders were delivered, in "
        f"{minutes(real)} on average. The model gives {figures['simulated_completion_rate']:.1%} "
        f"and {minutes(figures['simulated_mean_s'])}. For a single order it is off by "
        f"{minutes(figures['order_error_s'])}, where just using the average is off by "
        f"{minutes(figures['baseline_order_error_s'])}."
    )
    grade: Literal["good", "partial", "poor"] = "poor" if faults else "partial" if gaps else "good"
    return Verdict(grade, [first, second, *_limits(found)])


def _limits(found: Findings) -> list[str]:
    if found.sample:
        names = [f"“{s.label.lower()}”" for s in found.stages if s.ends in _OF_THE_FLEET]
        return [
            "The log looks like a sample: most couriers have one or two orders at a stretch. A "
            f"sample cannot give {listed(names) or 'the wait for a courier'}, which depend on the "
            "orders and couriers that are not in it. Trust its rides at most, not its staffing."
        ]
    if found.rostered:
        return []
    if "courier" in found.orders:
        return ["There is no roster, so couriers who waited without an order are not known."]
    return [
        "The log names no couriers and has no roster, so slow kitchens and a thin fleet look "
        "alike. A good match does not prove the size of the fleet: read staffing answers as ranges."
    ]


def tables_of(found: Findings) -> list[Table]:
    if not found.comparable:
        return []
    figures, (real, simulated) = found.scores, found.samples
    whole = figures["real_mean_s"]
    rates = [figures[f"{which}_completion_rate"] for which in ("real", "simulated")]
    overall: list[list[Cell]] = [
        ["", "Real", "Model", "Difference"],
        ["CR", *map("{:.1%}".format, rates), f"{100 * (rates[1] - rates[0]):+.1f} points"],
        _row("CTD", real.mean(), simulated.mean()),
    ]
    for label, level in (("Quickest tenth within", 0.1), ("Half within", 0.5), ("90% within", 0.9)):
        overall.append(_row(label, np.quantile(real, level), np.quantile(simulated, level)))
    overall.append(["KS distance", "", "", f"{figures['ks_distance']:.3f}"])

    stages: list[list[Cell]] = [["Median", "Real", "Model", "Difference"]]
    for stage in found.stages:
        *cells, gap = _row(stage.label, stage.real, stage.simulated)
        stages.append([*cells, (str(gap), "close" if _fits(stage, whole) else "off")])

    errors: list[list[Cell]] = [["Mean error", "Model", "The average", "Chance"]]
    single = [minutes(figures[f"{whose}order_error_s"]) for whose in ("", "baseline_")]
    errors.append(["For one order", *single, ""])
    for name, each in found.breakdowns.items():
        errors.append([f"By {name}", *map(minutes, each[1:])])
    tables = [Table("means", "Delivery times", overall), Table("stages", "Stages", stages)]
    tables.append(Table("errors", "Against just using the average", errors))
    return [table for table in tables if len(table.rows) > 1]


def _row(label: str, real: float, simulated: float) -> list[Cell]:
    return [label, minutes(real), minutes(simulated), minutes(simulated - real, "+")]


def basis_of(found: Findings) -> str:
    orders = found.orders[found.orders["scored"]]
    days = counted(orders["day"].nunique(), "day")
    seen = "" if found.average is None else " that the model was fitted to"
    which = " that the model had not seen" if found.unseen else seen
    often = "once" if found.seeds == 1 else f"{found.seeds} times"
    return f"{counted(len(orders), 'order')} on {days}{which}, each replayed {often}."


def account_of(found: Findings) -> Account:
    return Account(
        title=f"Back-test of {found.scenario}, with {found.dispatcher}",
        basis=basis_of(found),
        lead=verdict_of(found).sentences,
        tables=tables_of(found),
        terms=terms(_TERMS) if found.comparable else {},
        notes=found.notes,
    )
