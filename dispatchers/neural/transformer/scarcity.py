"""What couriers' time was worth during a day that has been played.

It is the harm to other claims. Nothing while couriers are spare; a whole claim for the time that
one takes, while all are busy and claims are being lost. Only training knows it: the network has
to foresee it.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

_STEPS = 8  # in a typical job
_AHEAD, _BLUR = 0.5, 0.6  # typical jobs to the middle of the time that a choice takes, and around
_LEAST_EFFORT = 0.25
_MOST_STEPS = 100_000


class Events(NamedTuple):
    ticks: np.ndarray  # rows of time, couriers left idle, and couriers at all
    served: np.ndarray  # rows of time, courier time taken in jobs, and cost of waiting in claims
    lost: np.ndarray  # times


class Scarcity(NamedTuple):
    price: np.ndarray  # in claims, of the courier time that a claim takes on average
    effort: np.ndarray  # that time, in typical jobs
    spare: np.ndarray  # the share of couriers left idle


def scarcity_at(times: np.ndarray, job: float, events: Events) -> Scarcity:
    """A courier who is busy a share `u` of the time earns `u` times what claims gain by getting
    one at once. A claim that waits instead is served with a chance `P`, at this same price.
    """
    ticks, served, lost = events
    first, last = times.min() - job, times.max() + 2 * job
    step = max(job / _STEPS, (last - first) / _MOST_STEPS)
    edges = np.arange(first, last + step, step)

    def around(amounts: np.ndarray) -> np.ndarray:
        blurred = gaussian_filter1d(amounts.astype(float), _BLUR * job / step, mode="constant")
        return np.interp(times + _AHEAD * job, edges[:-1] + step / 2, blurred)

    def total(moments: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return around(np.histogram(moments, edges, weights=weights)[0])

    latest = np.searchsorted(ticks[:, 0], edges[:-1], "right") - 1
    within = (latest >= 0) & (edges[:-1] <= ticks[-1, 0])
    spare, fleet = (around(ticks[latest, column] * within) for column in (1, 2))
    busy = 1 - spare / (fleet + 1e-9)

    little = 0.01  # of a claim, so that quiet times have ratios too
    count = total(served[:, 0]) + little
    effort = np.maximum((total(served[:, 0], served[:, 1]) + little) / count, _LEAST_EFFORT)
    waiting = np.maximum(total(served[:, 0], served[:, 2]) / count, 0)
    chance = count / (count + total(lost))
    # Waiting while couriers idle is no sign of scarcity.
    gain = (1 - chance) * np.maximum(1 - waiting, 0.3) + chance * busy**3 * waiting / 2
    return Scarcity(np.minimum(busy * gain / (1 - busy * chance + 1e-9), 1), effort, 1 - busy)
