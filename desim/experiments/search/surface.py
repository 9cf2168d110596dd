"""Where smooth surfaces through the trials so far promise the least value within some limits.

A search by ranks stalls against a limit, since it cannot see which keys would give more room.
"""

import numpy as np

from ..variants import Point
from .space import Choice, Space

_NEAREST = 200  # trials that shape the surfaces
_CANDIDATES = 1500
_SPREADS = (0.03, 0.1, 0.3)  # of candidates around the best, as shares of each range
_SMOOTHING = 0.003
_APART = 0.08  # the points of one batch


def promising(
    space: Space, points: list[Point], outcomes: np.ndarray, best: Point, count: int
) -> list[Point]:
    """New points. A row of `outcomes` has the value, and then rooms that should not be negative."""
    from scipy.interpolate import RBFInterpolator

    rng, centre = np.random.default_rng(len(points)), _places(space, [best])[0]
    steps = rng.normal(size=(_CANDIDATES, len(space))) * rng.choice(_SPREADS, (_CANDIDATES, 1))
    drawn = (
        {key: space[key].at(float(share)) for key, share in zip(space, place, strict=True)}
        for place in np.clip(centre + steps, 0, 1)
    )
    seen = set(map(repr, points))
    candidates = list({repr(p): p for p in drawn if repr(p) not in seen}.values())
    known = np.isfinite(outcomes).all(axis=1)
    if not candidates or known.sum() < 2:
        return []

    at, heights = _coordinates(space, points)[known], outcomes[known]
    near = np.argsort(np.linalg.norm(at - _coordinates(space, [best]), axis=1))[:_NEAREST]
    heights = heights[near] - np.r_[heights[near[0], 0], np.zeros(heights.shape[1] - 1)]
    # Far-off trials can be huge, and should not bend the surfaces near the best.
    heights = np.arcsinh(heights / (np.median(np.abs(heights), axis=0) + 1e-12))
    surfaces = RBFInterpolator(at[near], heights, None, _SMOOTHING, "multiquadric", epsilon=1.5)
    predicted = surfaces(where := _coordinates(space, candidates))
    order = np.lexsort((predicted[:, 0], np.maximum(-predicted[:, 1:], 0).sum(axis=1)))
    chosen: list[int] = []
    while len(order) and len(chosen) < count:
        chosen.append(order[0])
        order = order[np.linalg.norm(where[order] - where[order[0]], axis=1) > _APART]
    return [candidates[index] for index in chosen]


def _places(space: Space, points: list[Point]) -> np.ndarray:
    return np.array([[space[key].share_of(point[key]) for key in space] for point in points])


def _coordinates(space: Space, points: list[Point]) -> np.ndarray:
    """Choices without an order are all equally far apart."""
    columns = []
    for values, shares in zip(space.values(), _places(space, points).T, strict=True):
        listed = isinstance(values, Choice) and not values.ordered
        count = int(values.count) if listed else 0
        columns.append(np.eye(count)[(shares * count).astype(int)] / 2 if listed else shares)
    return np.column_stack(columns)
