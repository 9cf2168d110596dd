"""On a network, each leg follows streets from its one end to its other."""

import numpy as np
import pandas as pd

from .books import SLACK, Books, close, pairs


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

    # Bends are left out: a street's stated length need not agree with its drawn shape.
    points, corners = pairs(paths["x"], paths["y"]), pairs(streets["x"], streets["y"])
    begins, ends = _ends(streets["street"])
    junctions = pd.Index(corners[begins | ends]).unique()
    size, along, passed = len(junctions), *map(junctions.get_indexer, (corners, points))
    along, begins = along[along >= 0], begins[along >= 0]
    tail, head = np.roll(along, 1)[~begins], along[~begins]
    known = np.concatenate([tail * size + head, head * size + tail])
    kept = (passed >= 0) | first | last
    points, passed, leg, first = points[kept], passed[kept], leg[kept], first[kept]
    on_street = pd.Index(np.roll(passed, 1) * size + passed).isin(known) & (passed >= 0)
    on_street |= points == np.roll(points, 1)
    strays = np.bincount(leg, ~(on_street | first), count)
    books.require("legs", strays == 0, "streets", "leaves the streets")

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


def _ends(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points are the first of their line, and which the last."""
    first = np.diff(line, prepend=np.nan) != 0
    return first, np.roll(first, -1)
