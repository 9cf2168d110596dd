"""Where nodes lie on the map: the nearest to a place, the place of each, and the lines between."""

from functools import cached_property
from typing import Any

import numpy as np

from .lines import Lines, starts
from .spots import number_spots
from .streets import GRAIN, Streets

# A place this near the end of a street is at the junction. Otherwise the last decimal of a
# latitude could decide whether a courier has to go round the block.
_AT_JUNCTION_M, _AT_JUNCTION_SHARE = 1.0, 0.02
_FIRST_CANDIDATES = 8
_CANDIDATES_AT_A_TIME = 2**19

_PIECE = np.dtype(
    [("start", "c16"), ("heading", "c16"), ("length", "f8"), ("street", "i8"), ("offset", "f8")]
)


class Layout:
    """Points are complex numbers here: x + iy."""

    def __init__(self, junctions: np.ndarray, streets: Streets, served: np.ndarray) -> None:
        self._junctions, self.shapes = junctions, streets.shapes
        self._ends = np.array([streets.tail, streets.head])
        self._lengths = self.shapes.totals(self.shapes.steps())
        self.spots, self._steps = number_spots(len(junctions), streets, self._lengths)
        self._allow_stops = streets.allow_stops
        # The junctions that places may snap to, from west to east.
        self.served = served[np.argsort(junctions[served], kind="stable")]
        self._served_points = junctions[self.served]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_index", "_along")}

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The nearest nodes at which every type of courier can stop."""
        # Generated places are junctions already, and importing the tree outlasts many a run.
        found = np.searchsorted(self._served_points, points).clip(max=len(self.served) - 1)
        nodes, off = self.served[found], self._served_points[found] != points
        if off.any():
            distinct, copies = np.unique(points[off], return_inverse=True)
            nodes[off] = self._nodes_at(*self._project(distinct))[copies]
        return nodes

    def points_of(self, nodes: np.ndarray) -> np.ndarray:
        is_spot = nodes >= self.spots.first
        points = self._junctions[np.where(is_spot, 0, nodes)]
        if is_spot.any():
            street, offset = self._street_and_offset(nodes[is_spot])
            first, last = self.shapes.start[street], self.shapes.start[street + 1] - 1
            after = np.searchsorted(self._along, self._along[first] + offset).clip(first + 1, last)
            start, heading, _ = self._segments(after - 1)
            points[is_spot] = start + heading * (offset - self._offsets(after - 1, street))
        return points

    def can_stop_at(self, nodes: np.ndarray) -> np.ndarray:
        street, mark = np.divmod(nodes - self.spots.first, 2**self.spots.bits)
        known = street.clip(0, len(self._lengths) - 1)
        inside = (mark > 0) & (mark * self._steps[known] < self._lengths[known])
        return np.isin(nodes, self.served) | (street == known) & inside & self._allow_stops[known]

    def draw(self, origins: np.ndarray, start: np.ndarray, hops: np.ndarray) -> tuple[Lines, Any]:
        """The lines of legs whose hops begin at `start`, and the seconds to each point on them."""
        backwards, street = np.divmod(hops["road"], len(self._lengths))
        lines = self.shapes.take(street, backwards > 0)
        # Each hop's first point repeats the last of the hop before.
        onward = np.ones(len(lines.x), bool)
        onward[lines.start[:-1]] = False
        ends = np.array([np.roll(hops["node"], 1), hops["node"]], np.int32)
        moves = np.diff(start) > 0
        ends[0, start[:-1][moves]] = origins[moves]
        partial = np.flatnonzero((ends >= self.spots.first).any(axis=0))
        if len(partial):
            self._trim(lines, onward, partial, ends[:, partial], backwards[partial] > 0)

        steps = (lines.steps() + GRAIN) * onward
        seconds = steps * np.repeat(hops["seconds"] / lines.totals(steps), np.diff(lines.start))
        start, first = starts(lines.totals(onward))[start], self.points_of(origins)
        x = np.insert(lines.x[onward], start[:-1], first.real)
        y = np.insert(lines.y[onward], start[:-1], first.imag)
        seconds = np.insert(seconds[onward], start[:-1], 0.0)
        return Lines(start + np.arange(len(start)), x, y), seconds

    def _trim(
        self, lines: Lines, onward: np.ndarray, chosen: np.ndarray, ends: Any, backwards: Any
    ) -> None:
        """Pull the points of these lines that lie beyond their two nodes back onto the nodes."""
        parts = lines.take(chosen)
        counts, along = np.diff(parts.start), np.cumsum(parts.steps())
        along -= np.repeat(along[parts.start[:-1]], counts)
        lengths = along[parts.start[1:] - 1]
        offsets = self._street_and_offset(ends.clip(self.spots.first))[1]
        offsets = np.where(backwards, lengths - offsets, offsets).clip(0, lengths)
        low, high = np.where(ends >= self.spots.first, offsets, [0 * lengths, lengths])
        before = along <= np.repeat(low, counts)
        after = along >= np.repeat(high, counts)
        points = np.arange(len(along)) + np.repeat(lines.start[chosen] - parts.start[:-1], counts)
        for beyond, nodes in zip((before, after), ends, strict=True):
            places = np.repeat(self.points_of(nodes), counts)[beyond]
            lines.x[points[beyond]], lines.y[points[beyond]] = places.real, places.imag
        onward[points] = ~before & ~(after & np.roll(after, 1))

    def _street_and_offset(self, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        street, mark = np.divmod(spots - self.spots.first, 2**self.spots.bits)
        return street, mark * self._steps[street]

    def _nodes_at(self, street: np.ndarray, offset: np.ndarray) -> np.ndarray:
        length, step = self._lengths[street], self._steps[street]
        mark = np.round(offset / step).astype(np.int64)
        near = np.minimum(_AT_JUNCTION_M, _AT_JUNCTION_SHARE * length)
        at_junction = np.minimum(mark * step, length - mark * step) <= np.maximum(near, step / 2)
        spots = self.spots.first + (street << self.spots.bits) + mark
        return np.where(at_junction, self._ends[(2 * offset > length).astype(int), street], spots)

    def _project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest street to each point, and the metres along it."""
        pieces, tree, longest = self._index
        street, offset = np.empty(len(points), np.int64), np.empty(len(points))
        unsure, count = np.arange(len(points)), _FIRST_CANDIDATES
        while len(unsure):
            count, left = min(count, len(pieces)), []
            batches = -(-len(unsure) * count // _CANDIDATES_AT_A_TIME)
            for rows in np.array_split(unsure, min(batches, len(unsure))):
                to_middle, found = tree.query(_as_rows(points[rows]), range(1, count + 1))
                near = pieces[found]
                relative = (points[rows, None] - near["start"]) * near["heading"].conj()
                along = relative.real.clip(0, near["length"])
                gaps = np.abs(relative - along)
                best = np.arange(len(rows)), gaps.argmin(axis=1)
                street[rows] = near["street"][best]
                offset[rows] = near["offset"][best] + along[best]
                # A piece whose middle is farther than these may still have a nearer end.
                left.append(rows[gaps[best] > to_middle[:, -1] - longest / 2])
            unsure = np.concatenate(left) if count < len(pieces) else unsure[:0]
            count *= 4
        return street, offset

    @cached_property
    def _index(self) -> tuple[np.ndarray, Any, float]:
        """The kerbs in straight pieces, a tree of their middles, and a limit on their length."""
        from scipy.spatial import KDTree

        street = np.repeat(np.arange(len(self._lengths)), np.diff(self.shapes.start))
        points = np.flatnonzero(self._allow_stops[street[1:]] & (np.diff(self._along) > 0))
        start, heading, length = self._segments(points)
        longest = length.mean() if len(points) else 0.0
        counts = np.ceil(length / longest - 1e-9).astype(np.int64).clip(1)
        whole = np.repeat(np.arange(len(points)), counts)
        pieces = np.zeros(len(whole), _PIECE)
        pieces["length"], pieces["heading"] = (length / counts)[whole], heading[whole]
        skipped = (np.arange(len(whole)) - starts(counts)[whole]) * pieces["length"]
        pieces["start"] = start[whole] + skipped * pieces["heading"]
        pieces["street"] = street[points][whole]
        pieces["offset"] = self._offsets(points, street[points])[whole] + skipped
        pieces = np.concatenate([pieces, self._lone_junctions(np.unique(pieces["street"]))])
        middles = pieces["start"] + pieces["heading"] * pieces["length"] / 2
        return pieces, KDTree(_as_rows(middles), balanced_tree=False), longest

    def _lone_junctions(self, kerbs: np.ndarray) -> np.ndarray:
        """As pieces of no length, the junctions where types meet that share none of its streets."""
        lone = np.setdiff1d(self.served, self._ends[:, kerbs])
        end, street = np.nonzero(np.isin(self._ends, lone))
        pieces = np.zeros(len(street), _PIECE)
        pieces["start"], pieces["heading"] = self._junctions[self._ends[end, street]], 1
        pieces["street"], pieces["offset"] = street, end * self._lengths[street]
        return pieces

    @cached_property
    def _along(self) -> np.ndarray:
        """The metres to each point of `shapes`, were all streets laid end to end."""
        return np.cumsum(self.shapes.steps())

    def _offsets(self, points: np.ndarray, street: np.ndarray) -> np.ndarray:
        return self._along[points] - self._along[self.shapes.start[street]]

    def _segments(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From these points of `shapes` to the next: the start, the heading and the length."""
        _, x, y = self.shapes
        east, north = x[points + 1] - x[points], y[points + 1] - y[points]
        length = np.hypot(east, north).clip(1e-300)
        return x[points] + 1j * y[points], east / length + 1j * (north / length), length


def _as_rows(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])
