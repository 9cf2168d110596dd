"""More or less demand than a log has, for `claims.scale`.

A larger scale keeps every claim of a smaller one, with its draws, so variants stay paired.
"""

import math

import numpy as np

from ..logs.fields import CLAIMS
from ..model import Columns
from ..rows import take
from ..units import HOUR
from .draws import ids_of, stream

_SHIFT = 600.0  # the most seconds between an extra claim and the one whose time it takes after
# An extra claim is modelled on one this far off in time: near enough to be like the demand of its
# hour, and too far for one courier to carry the two together.
_NEAREST, _FARTHEST = HOUR / 2, 2 * HOUR


def in_order(table: Columns) -> Columns:
    """Its claims in order of creation, each with its `row`."""
    rows = np.argsort(table["created"], kind="stable")
    return {"row": rows} | take(table, rows)


def scaled(table: Columns, scale: float, seed: int) -> Columns:
    """The rows that a run on this seed has in place of the table's."""
    log = with_extras(in_order(table), scale, seed)
    rows = rows_kept(log["created"], scale, seed)
    return take(log, rows)


def with_extras(log: Columns, scale: float, seed: int) -> Columns:
    """The log, which is in order of creation, and whole copies like it: two for a scale of 2.3."""
    count = len(log["created"])
    if scale <= 1 or not count:
        return log
    log = log | {"id": ids_of(log, "q", "created")}
    layers = [log, *(_extras(log, layer, seed) for layer in range(1, math.ceil(scale)))]
    return {name: np.concatenate([layer[name] for layer in layers]) for name in log}


def rows_kept(created: np.ndarray, scale: float, seed: int) -> np.ndarray:
    """Which of the rows of `with_extras` take part, in order of creation."""
    layers = max(math.ceil(scale), 1)
    layer = np.repeat(np.arange(layers), len(created) // layers)
    rows = np.flatnonzero(layer + stream(seed, "claims/scale").random(len(created)) < scale)
    return rows[np.argsort(created[rows], kind="stable")]


def _extras(log: Columns, layer: int, seed: int) -> Columns:
    times, rng = log["created"], stream(seed, f"claims/scale/{layer}")
    span = max(times[-1] - times[0], 1e-9)
    shifted = times - times[0] + rng.uniform(-_SHIFT, _SHIFT, len(times))
    # A time that is shifted past an end of the log is mirrored back into it.
    created = (times[0] + span - np.abs(shifted % (2 * span) - span)).round(6)

    edges = [-_FARTHEST, -_NEAREST, _NEAREST, _FARTHEST]
    first, gap, resumes, end = (np.searchsorted(times, created + edge) for edge in edges)
    draws, choices = rng.random(len(times)), gap - first + end - resumes
    models = first + (draws * choices).astype(np.int64)
    models += (models >= gap) * (resumes - gap)
    models = np.where(choices > 0, models, (draws * len(times)).astype(np.int64))

    extras = take(log, models)
    extras |= {n: created + (log[n] - times)[models] for n in CLAIMS.times if n in log}
    return extras | {"id": log["id"] + f"~{layer}", "row": np.full(len(times), -1)}
