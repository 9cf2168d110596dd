"""Service targets, such as "CR >= 0.95" and "90% within 45min"."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..results.metrics import Metrics
from ..units import parse_quantity
from .intervals import margin
from .measures import CR, CTD, column, label_of, metric_named, read_amount, show, within_key

# More couriers lower these. A metric that they can worsen, such as cost, has no smallest fleet.
_FALLING = (
    *(CTD, "click_to_delivery_p50_s", "click_to_delivery_p90_s", "click_to_delivery_p95_s"),
    *("late_share", "lateness_s", "time_to_assignment_s", "arrival_distance_m", "cancelled"),
)
_SEPARATOR = re.compile(r"\s+and\s+|[;&]+|,(?!\d+\s*(?:$|[^\d%.\s]))", re.IGNORECASE)
_BOUND = re.compile(r"(\w+)\s*(\[priority=[-\d.]+\])?\s*(>=?|<=?|≥|≤)\s*(.+)")
_WITHIN = re.compile(r"([\d.]+\s*%?)\s*(?:delivered\s+)?(?:with)?in\s*(.+)", re.IGNORECASE)
_LONGEST = 1000
_ROUNDING = 1e-12
_ADVICE = 'Write targets such as "CR>=0.95", "CTD<=30min" or "90% within 45min".'


class Target(NamedTuple):
    """A bound on a metric's mean over days."""

    metric: str
    at_least: bool
    bound: float
    within: float | None = None  # the seconds that the metric is about

    def __str__(self) -> str:
        return f"{label_of(self.metric)} {'≥' if self.at_least else '≤'} " + show(
            self.bound, self.metric
        )

    def slack(self, values: np.ndarray | float) -> np.ndarray:
        """How far on the right side the values are."""
        return (np.asarray(values) - self.bound) * (1 if self.at_least else -1) + _ROUNDING

    def assured(self, runs: Sequence[Metrics], risk: float, seeds: int | None = None) -> bool:
        """Whether the mean's one-sided bound meets it, or would with this many seeds like these."""
        slack = self.slack(column(runs, self.metric))
        slack = slack[~np.isnan(slack)]
        if not len(slack):
            return False
        defined = (seeds or len(runs)) * len(slack) / len(runs)
        return bool(slack.mean() >= margin(slack, 1 - 2 * risk) / math.sqrt(defined))

    def out_of_reach(self, ceiling: Sequence[Metrics], risk: float) -> bool:
        """Only shares of all claims have a ceiling: dropping claims lowers any time."""
        opposite = self._replace(at_least=False, bound=self.bound - 2 * _ROUNDING)
        return self.at_least and opposite.assured(ceiling, risk)


def parse_targets(given: str | Iterable[str]) -> list[Target]:
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) and len(text) <= _LONGEST for text in texts):
        raise InputError(f"target: give short texts. {_ADVICE}")
    parts = [part.strip() for text in texts for part in _SEPARATOR.split(text) if part.strip()]
    if not parts:
        raise InputError(f"give a target. {_ADVICE}")
    return list(dict.fromkeys(map(_parse, parts)))


def _parse(text: str) -> Target:
    try:
        if match := _WITHIN.fullmatch(text):
            seconds = parse_quantity(match[2], "duration")
            metric = within_key(seconds)
            target = Target(metric, True, read_amount(match[1], metric), seconds)
        elif match := _BOUND.fullmatch(text):
            name = metric_named(match[1], (CR, *_FALLING))
            target = Target(name + (match[2] or ""), name == CR, read_amount(match[4], name))
            if target.at_least != (match[3][0] in ">≥"):
                sign = ">=" if target.at_least else "<="
                raise InputError(f"a target for {label_of(name)} is written with {sign}.")
        else:
            raise InputError(f"it cannot be read. {_ADVICE}")
        if min(target.bound, target.within or 0) < 0:
            raise InputError("it cannot be negative.")
    except InputError as error:
        raise InputError(f"target '{text}': {error}") from None
    return target
