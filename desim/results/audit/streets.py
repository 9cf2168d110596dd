"""On a network, each leg follows streets from its one end to its other."""

from itertools import chain

import numpy as np
import pandas as pd

from ...rows import pairs
from .books import SLACK, Books, close

_OFF_STREET_M = 1e-3


def check_paths(books: Books) -> None:
    legs, paths, streets = books.legs, books.read("paths"), books.read("streets")
    leg, count = paths["leg"], len(legs["courier"])
    first, last = _ends(leg)
    complete = np.array_equal(leg[first], np.arange(count))
    books.require_once(complete, "streets", "The paths are not those of the legs, one each.")
    if not complete:
        return
    leg, joined = leg.astype(np.int64), np.ones(count, bool)
    for axis in "xy":
        joined &= close(paths[axis][first], legs[f"from_{axis}"])
        joined &= close(paths[axis][last], legs[f"to_{axis}"])
    books.require("legs", joined, "streets", "has a path that does not join its ends")

    points, corners = pairs(paths["x"], paths["y"]), pairs(streets["x"], streets["y"])
    begins, ends = _ends(streets["street"])
    known = pd.Index(corners).unique()
    passed, drawn = known.get_indexer(points), known.get_indexer(corners)
    tail, head = np.roll(drawn, 1)[~begins], drawn[~begins]
    segments = np.concatenate([tail * len(known) + head, head * len(known) + tail])
    on_street = pd.Index(np.roll(passed, 1) * len(known) + passed).isin(segments) & (passed >= 0)
    # What is left should be the steps to and from places between a street's corners.
    loose = np.flatnonzero(~(on_street | first | (points == np.roll(points, 1))))
    along = _lie_along(
        points[np.array([loose - 1, loose])], known.to_numpy()[np.array([tail, head])]
    )
    strays = np.bincount(leg[loose], ~along, count)
    books.require("legs", strays == 0, "streets", "leaves the streets")

    # Bends are left out: a street's stated length need not agree with its drawn shape.
    kept = np.isin(passed, drawn[begins | ends]) | first | last
    points, leg, first = points[kept], leg[kept], first[kept]
    straight = np.bincount(leg, np.abs(points - np.roll(points, 1)) * ~first, count)
    least = straight * books.result.info.least_stretch
    books.require(
        "legs",
        legs["distance"] >= least * (1 - 1e-9) - SLACK,
        "distance",
        "is shorter than the straight lines along its path",
        distance=legs["distance"],
        least=least,
    )


def _lie_along(steps: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Which steps are part of a segment. Both are a row of starts and a row of ends."""
    found = np.zeros(steps.shape[1], bool)
    if not len(found) or not np.isfinite(steps.sum() + segments.sum()):
        return found
    from scipy.spatial import KDTree

    middles, lengths = segments.mean(axis=0), np.abs(segments[1] - segments[0])
    tree = KDTree(_as_rows(steps.mean(axis=0)))
    near = tree.query_ball_point(_as_rows(middles), lengths / 2 + _OFF_STREET_M)
    segment = np.repeat(np.arange(len(near)), list(map(len, near)))
    step = np.fromiter(chain.from_iterable(near), np.int64)
    heading = np.exp(-1j * np.angle(segments[1] - segments[0]))[segment]
    relative = (steps[:, step] - segments[0, segment]) * heading
    gaps = np.abs(relative - relative.real.clip(0, lengths[segment]))
    found[step[gaps.max(axis=0) <= _OFF_STREET_M]] = True
    return found


def _as_rows(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def _ends(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points are the first of their line, and which the last."""
    first = np.diff(line, prepend=np.nan) != 0
    return first, np.roll(first, -1)
