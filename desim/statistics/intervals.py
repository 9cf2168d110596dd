"""Confidence intervals for a mean over seeds, for a fixed or a growing number of them."""

import math
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError


class Estimate(NamedTuple):
    """NaN stands for what the seeds cannot tell."""

    mean: float
    low: float
    high: float
    seeds: int  # on which the value is defined


def special() -> Any:
    """Loading it takes as long as several runs, so it waits until workers have those to do."""
    return import_module("scipy.special")


def check_confidence(confidence: float) -> None:
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence: {confidence} should be from 0.5 to below 1, such as 0.95.")


def estimate(values: np.ndarray, confidence: float, pilot: int | None = None) -> Estimate:
    """Student's interval. `pilot` is the number of seeds that were run before more were added.

    Stopping once Student's interval is narrow favours samples that understate the spread. Stein's
    interval takes the spread from the pilot alone, and is exact for normal values under any rule
    that looks only at spreads. The wider of the two is used, in case the pilot missed a rare day.
    """
    known = _defined(values)
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else math.nan, math.nan, math.nan, len(known))
    mean = float(known.mean())
    half = _reach(values, confidence, pilot) / math.sqrt(len(known))
    return Estimate(mean, mean - half, mean + half, len(known))


def seeds_needed(values: np.ndarray, confidence: float, pilot: int, half_width: float) -> float:
    """How many seeds make the interval this narrow. It depends on spreads only, never on means."""
    known = _defined(values)
    if len(known) < 2:
        return len(values)
    ratio = _reach(values, confidence, pilot) / half_width
    return ratio * ratio * len(values) / len(known)


def margin(values: np.ndarray, confidence: float, seeds: float | None = None) -> float:
    """The half-width of the interval of a mean, times the root of the number of seeds.

    With `seeds`, it is what so many with the same spread would give.
    """
    known = _defined(values)
    if len(known) < 2 or (known == known[0]).all():
        return 0.0
    return float(
        special().stdtrit((seeds or len(known)) - 1, (1 + confidence) / 2) * known.std(ddof=1)
    )


def joint_level(confidence: float, intervals: int) -> float:
    """The level for each of several intervals, so that all hold together (Bonferroni)."""
    return 1 - (1 - confidence) / max(intervals, 1)


def _reach(values: np.ndarray, confidence: float, pilot: int | None) -> float:
    return max(margin(values, confidence), margin(values[:pilot], confidence))


def _defined(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
