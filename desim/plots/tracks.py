"""Where couriers are: recorded places and times, with straight lines between them."""

from typing import NamedTuple

import numpy as np

from ..results.result import Result
from ..rows import at, pairs
from .arrays import Arrays, arrays_of
from .clock import Window

# A larger map has more neighbourhoods, not longer trips.
_LONGEST_CROSSING = 2400.0
_JUMP = 0.01  # seconds


class Tracks(NamedTuple):
    """By courier, then time. Every courier has a first point, at time 0."""

    courier: np.ndarray
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray

    def positions(self, couriers: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y of these couriers at these times, broadcast against each other."""
        lasts = np.flatnonzero(np.diff(self.courier, append=-1))
        # Laid end to end, the tracks are one function of time, which NumPy can interpolate.
        stride = self.time.max(initial=0) + 1
        wanted = couriers * stride + np.minimum(times, self.time[lasts[couriers]])
        if not wanted.size:
            return wanted, wanted
        known = self.courier * stride + self.time
        return np.interp(wanted, known, self.x), np.interp(wanted, known, self.y)


def tracks_of(result: Result, window: Window) -> Tracks:
    """True within the window. On a street network they pass every junction that was driven."""
    _, couriers, legs, *_ = arrays_of(result)
    before = legs["arrived"] < window.start
    during = ~before & (legs["departed"] <= window.end)
    during &= (legs["distance"] > 0) | (legs["arrived"] > legs["departed"])
    x, y = couriers["x"].astype(float), couriers["y"].astype(float)
    latest = before & ((np.diff(legs["courier"], append=-1) != 0) | ~np.roll(before, -1))
    moved = legs["courier"][latest]
    x[moved], y[moved] = legs["to_x"][latest], legs["to_y"][latest]

    if result.paths is None:
        leg = np.repeat(np.flatnonzero(during), 2)
        share = np.arange(len(leg)) % 2
        on_legs = [np.where(share, legs[f"to_{xy}"][leg], legs[f"from_{xy}"][leg]) for xy in "xy"]
    else:
        paths = result.paths[during[result.paths["leg"].to_numpy()]]
        leg, share, *on_legs = (paths[name].to_numpy() for name in ("leg", "share", "x", "y"))
    time = legs["departed"][leg] * (1 - share) + legs["arrived"][leg] * share

    firsts = np.searchsorted(legs["courier"][leg], np.arange(len(x)))
    tracks = Tracks(
        np.insert(legs["courier"][leg], firsts, np.arange(len(x))),
        np.insert(time, firsts, 0.0),
        np.insert(on_legs[0], firsts, x),
        np.insert(on_legs[1], firsts, y),
    )
    return _with_later_shifts(tracks, arrays_of(result), window)


def _with_later_shifts(tracks: Tracks, arrays: Arrays, window: Window) -> Tracks:
    """A courier who was at rest appears at the place where their next shift starts."""
    shifts, legs = arrays.shifts, arrays.legs
    later = (np.diff(shifts["courier"], prepend=-1) == 0) & ~shifts["no_show"]
    later &= ~np.isnan(shifts["x"]) & (shifts["start"] <= window.end)
    if not later.any():
        return tracks
    who, start, x, y = (shifts[name][later] for name in ("courier", "start", "x", "y"))
    begun = pairs(legs["courier"], legs["departed"])
    last = np.searchsorted(begun, pairs(who, start)) - 1
    own = at(legs["courier"], last, -1) == who
    at_rest = ~own | (at(legs["left"], last, 0) < start)
    moved_on = np.searchsorted(
        begun[legs["arrived"] < window.start], [pairs(who, start), who + 1.0]
    )
    who, start, x, y = (part[at_rest & (moved_on[0] == moved_on[1])] for part in (who, start, x, y))
    rows = np.searchsorted(pairs(tracks.courier, tracks.time), pairs(who, start))
    rows = np.maximum(rows, np.searchsorted(tracks.courier, who) + 1)
    again = np.append(False, (np.diff(rows) == 0))[: len(rows)]  # with no leg since the last
    was = [
        np.where(again, np.roll(new, 1), old[rows - 1])
        for new, old in ((x, tracks.x), (y, tracks.y))
    ]
    jumps = (
        (who, who),
        (np.maximum(start - _JUMP, tracks.time[rows - 1]), start),
        (was[0], x),
        (was[1], y),
    )
    return Tracks(
        *(
            np.insert(old, rows.repeat(2), np.column_stack(new).ravel())
            for old, new in zip(tracks, jumps, strict=True)
        )
    )


class Bounds(NamedTuple):
    west: float
    east: float
    south: float
    north: float

    @property
    def side(self) -> float:
        return max(self.east - self.west, self.north - self.south)


def bounds_of(result: Result) -> Bounds:
    """A box around every place of the run, with a margin, and never a mere line."""
    claims, couriers, legs, *_ = arrays_of(result)
    ends = []
    for xy in "xy":
        places = [claims[f"source_{xy}"], claims[f"destination_{xy}"], couriers[xy]]
        places += [legs[f"to_{xy}"], *([] if result.paths is None else [result.paths[xy]])]
        limits = [limit for part in places if len(part) for limit in (part.min(), part.max())]
        ends.append((min(limits, default=0.0), max(limits, default=0.0)))
    side = max(high - low for low, high in ends) or 100.0
    halves = [((low + high) / 2, max(high - low, side / 4) / 2 + side / 30) for low, high in ends]
    return Bounds(*(float(middle + sign * half) for middle, half in halves for sign in (-1, 1)))


def crossing_seconds(result: Result, bounds: Bounds) -> float:
    """How long couriers take to cross the map, which sets the pace at which to show them."""
    legs = arrays_of(result).legs
    seconds, metres = (legs["arrived"] - legs["departed"]).sum(), legs["distance"].sum()
    crossing = bounds.side * seconds / metres if seconds and metres else np.inf
    return min(float(crossing), _LONGEST_CROSSING)


def streets_within(result: Result, bounds: Bounds) -> tuple[np.ndarray, np.ndarray]:
    """x and y of the streets that reach into the box, with NaN after each."""
    if result.streets is None:
        return np.empty(0), np.empty(0)
    street, x, y = (result.streets[name].to_numpy() for name in ("street", "x", "y"))
    inside = (x >= bounds.west) & (x <= bounds.east) & (y >= bounds.south) & (y <= bounds.north)
    kept = np.isin(street, street[inside])
    ends = np.flatnonzero(np.diff(street[kept], append=-1)) + 1
    return np.insert(x[kept], ends, np.nan), np.insert(y[kept], ends, np.nan)
