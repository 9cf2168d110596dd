"""What training aims at, and the limits that keep it from winning at a hidden price.

Figures are in per cent or in points, and lower is better.
"""

import math

import numpy as np

from desim.prices import Prices
from desim.results.result import Result
from desim.statistics.measures import CR, CTD, P95, PRICED_COST
from desim.units import HOUR

_CLASSES = ("shortest", "short", "long", "longest")  # of trips; their figure is the share lost
NAMES = ("cost", "lost", "time", "tail", "overtime", "distance", *_CLASSES)
COST, LOST, TIME, TAIL, OVERTIME, DISTANCE, _BY_TRIP = range(7)
FIGURES = len(NAMES)
_IN_PER_CENT = {COST: PRICED_COST, TIME: CTD, TAIL: P95, DISTANCE: "distance_per_delivery_m"}
_TRIP_CLASSES = np.array([0.55, 1.1, 1.65])  # their bounds, in mean trips
# What a unit over a limit costs at first, and about how much the figure varies by chance.
USUAL_PRICES = np.array([0.0, 2.0, 0.4, 0.08, 0.25, 0.03, 0.02, 0.02, 0.02, 0.04])
_CHANCE = np.array([1.0, 0.5, 1.0, 1.5, 0.5, 2.0, 1.5, 1.5, 1.5, 1.5])
_SMOOTHING, _DRIFT, _SPRING = 0.35, 0.03, 0.4


def figures_of(result: Result, by_trip: bool) -> np.ndarray:
    """NaN where the day has no such figure."""
    metrics, figures = result.metrics, np.zeros(FIGURES)
    for at, name in _IN_PER_CENT.items():
        figures[at] = math.log(metrics.get(name) or math.nan)
    figures[LOST] = 1 - (metrics[CR] or 0.0)
    figures[OVERTIME] = (metrics["overtime_s"] or 0.0) / HOUR / (metrics["courier_hours"] or 1.0)
    if by_trip and len(claims := result.read_table("claims")):
        trips, lost = claims["trip"].to_numpy(), claims["delivered"].isna().to_numpy()
        classes, count = np.digitize(trips, trips.mean() * _TRIP_CLASSES), FIGURES - _BY_TRIP
        sizes = np.maximum(np.bincount(classes, minlength=count), 1)
        figures[_BY_TRIP:] = np.bincount(classes, lost, count) / sizes
    return 100 * figures


def aim_and_limits(prices: Prices) -> tuple[np.ndarray, np.ndarray]:
    """Which figure is to fall, and which may not rise.

    Prices leave nothing to limit, unless they make lost claims or long waits free.
    """
    aim, limited = np.zeros((2, FIGURES))
    if not any(prices):
        aim[LOST], limited[TIME:] = 1, 1
    else:
        aim[COST], limited[LOST] = 1, not prices.counts_losses
        waits = prices.waiting_minute, prices.late_minute, prices.late_delivery
        limited[[TIME, TAIL]] = all(price is None for price in waits)
    return aim, limited


def prices_on_limits(pressure: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """A price rises while its figure is over the limit, and falls while it is not.

    `pressure` is its memory, which is updated: the recent excess, and the sum of all.
    """
    pressure[0] += _SMOOTHING * (np.nan_to_num(excess / _CHANCE).clip(-3, 3) - pressure[0])
    pressure[1] = (pressure[1] + _DRIFT * pressure[0]).clip(-2, 3)
    return USUAL_PRICES * np.exp(pressure[1] + _SPRING * pressure[0])
