"""The difference between two sets of runs on the same days, and what it comes to in words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..results.metrics import Metrics
from ..statistics.intervals import Estimate, estimate
from ..statistics.measures import (
    CR,
    CTD,
    IN_WINDOW,
    better_way,
    column,
    noun_of,
    show,
    show_estimate,
    unit_of,
)
from .phrases import listed

# What decides who wins, with its name in a sentence.
_SERVING = {CR: "completion", CTD: "the mean delivery", IN_WINDOW: "the share in the window"}
_MOST_BESIDES = 2  # All that gets worse is told, and only so much else.


class Difference(NamedTuple):
    metric: str
    estimate: Estimate
    verdict: str  # higher, lower, identical, not established, this day only, or undefined
    before: float  # the means, over the days that have both
    after: float

    @property
    def sign(self) -> int:
        """0 unless the difference is established, or that of the only day there is."""
        counts = self.verdict in ("higher", "lower", "this day only")
        return int(np.sign(self.estimate.mean)) if counts else 0

    @property
    def gain(self) -> int:
        """1 for better, -1 for worse, and otherwise 0."""
        return self.sign * better_way(self.metric)

    @property
    def share(self) -> str | None:
        """Its size as a percentage of the baseline, where that makes sense."""
        if unit_of(self.metric) == "%" or not self.before > 0 or not self.estimate.mean:
            return None
        percent = 100 * abs(self.estimate.mean) / self.before
        return f"{percent:,.0f}%" if percent >= 9.5 else f"{percent:.2g}%"

    def cell(self) -> tuple[str, str]:
        if self.verdict == "identical":
            return "0", self.verdict
        figure = show_estimate(self.estimate, self.metric, difference=True)
        if self.share and self.sign:
            figure += f" ({'+' if self.sign > 0 else '-'}{self.share})"
        return figure, self._judgement

    def brief_cell(self) -> tuple[str, str]:
        """Without the interval, for tables of many."""
        if self.verdict == "identical":
            return "0", ""
        figure = show(self.estimate.mean, self.metric, difference=True)
        if self.share:
            figure = f"{'+' if self.estimate.mean > 0 else '-'}{self.share}"
        brief = {"not established": "?", "this day only": "", "undefined": ""}
        return figure, brief.get(self.verdict, self._judgement)

    @property
    def _judgement(self) -> str:
        judged = self.gain and self.verdict != "this day only"
        return ("better" if self.gain > 0 else "worse") if judged else self.verdict


def difference(
    after: Sequence[Metrics],
    before: Sequence[Metrics],
    metric: str,
    level: float,
    one_day: bool = False,
    pilot: int | None = None,
) -> Difference:
    """`one_day` says that the runs are all of one day: one observation, and not a certainty."""
    pairs = np.array([column(before, metric), column(after, metric)])
    gaps = pairs[1] - pairs[0]
    known = ~np.isnan(gaps)
    found = estimate(gaps[known][:1], level) if one_day else estimate(gaps, level, pilot)
    if not known.any():
        return Difference(metric, found, "undefined", math.nan, math.nan)
    verdict = "higher" if found.low > 0 else "lower" if found.high < 0 else "not established"
    verdict = "identical" if not gaps[known].any() else "this day only" if one_day else verdict
    return Difference(metric, found, verdict, *pairs[:, known].mean(axis=1).tolist())


def standing(differences: Sequence[Difference]) -> int:
    """1 if some figure of service is better and none worse, -1 for the reverse, and otherwise 0."""
    return int(np.sign(sum(each.gain for each in differences if each.metric in _SERVING)))


def verdict_on(name: str, baseline: str, differences: Sequence[Difference]) -> str:
    """Who wins, by how much, and what gets worse."""
    headline = [each for each in differences if each.metric in _SERVING]
    if all(each.verdict in ("identical", "undefined") for each in differences):
        return f"There is no difference between {name} and {baseline} in any figure shown."
    if won := standing(headline):
        opening = f"{name} does {'better' if won > 0 else 'worse'} than {baseline}"
    elif any(each.gain for each in headline):
        opening = f"{name} trades one kind of service for another, against {baseline}"
    else:
        opening = f"{name} is not shown to serve better or worse than {baseline}"
    if earns := next((each.sign for each in differences if each.metric == "margin"), 0):
        joint = "but" if earns == -won else "and"
        opening = opening.replace(f"{name} does ", f"{name} serves ", 1)
        opening += f", {joint} earns {'more' if earns > 0 else 'less'}"
    if any(each.verdict == "this day only" for each in differences):
        opening = f"On this one day, {opening}"
    return f"{opening}: {service_in(headline)}. {price_in(differences, won)}".strip()


def service_in(differences: Sequence[Difference]) -> str:
    return ", and ".join(_service(each) for each in differences if each.metric in _SERVING)


def price_in(differences: Sequence[Difference], won: int = 1) -> str:
    moved = [each for each in differences if each.sign and each.metric not in _SERVING]
    worse = listed([change_in(each) for each in moved if each.gain < 0])
    others = listed([change_in(each) for each in moved if each.gain >= 0][:_MOST_BESIDES])
    if won < 0:
        sentences = [worse and f"Also, {worse}.", others and f"On the other side, {others}."]
    else:
        price = f"The price: {worse}." if worse else "No other figure is shown to get worse."
        sentences = [price, others and f"Besides, {others}."]
    return " ".join(filter(None, sentences))


def change_in(found: Difference) -> str:
    amount = found.share or _amount(found)
    return f"{noun_of(found.metric)} {'rises' if found.estimate.mean > 0 else 'falls'} by {amount}"


def _amount(found: Difference) -> str:
    text = show(abs(found.estimate.mean), found.metric, difference=True)
    return text.lstrip("+").replace(" pt", " points")


def _service(found: Difference) -> str:
    subject = _SERVING[found.metric]
    if found.verdict == "undefined":
        return f"{subject} is undefined"
    after, before = (show(value, found.metric) for value in (found.after, found.before))
    if found.verdict == "identical":
        return f"{subject} is the same ({after})"
    ways = ("quicker", "slower") if found.metric == CTD else ("lower", "higher")
    how = f"is {_amount(found)} {ways[found.sign > 0]}" if found.sign else "shows no clear change"
    return f"{subject} {how} ({after} against {before})"
