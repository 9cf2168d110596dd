"""Finding the points near a place without looking at the others."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import allocating, inner
from .plan import Plan

_POINTS_PER_CELL = 2.0


class Grid(NamedTuple):
    """Points sorted into square cells, row by row."""

    west: float
    south: float
    cell: float
    columns: int
    rows: int
    starts: np.ndarray
    points: np.ndarray  # positions in the arrays that the grid was built from
    x: np.ndarray
    y: np.ndarray


@allocating
def build_grid(x: np.ndarray, y: np.ndarray) -> Grid:
    west, east, south, north = (x[0], x[0], y[0], y[0]) if len(x) else (0.0, 0.0, 0.0, 0.0)
    for point in range(len(x)):
        west, east = min(west, x[point]), max(east, x[point])
        south, north = min(south, y[point]), max(north, y[point])
    cells = max(1.0, len(x) / _POINTS_PER_CELL)
    width, height = east - west, north - south
    cell = max(math.sqrt(width * height / cells), max(width, height) / cells, 1.0)
    columns, rows = int(width / cell) + 1, int(height / cell) + 1

    homes = np.empty(len(x), np.int64)
    starts = np.zeros(columns * rows + 2, np.int64)
    for point in range(len(x)):
        homes[point] = int((y[point] - south) / cell) * columns + int((x[point] - west) / cell)
        starts[homes[point] + 2] += 1
    for home in range(2, len(starts)):
        starts[home] += starts[home - 1]
    points = np.empty(len(x), np.int64)
    for point in range(len(x)):
        points[starts[homes[point] + 1]] = point
        starts[homes[point] + 1] += 1
    return Grid(west, south, cell, columns, rows, starts, points, x, y)


@inner
def points_within(grid: Grid, x: float, y: float, radius: float, found: np.ndarray) -> int:
    """Write the points within `radius` to `found`, and count them."""
    left = int(min(max((x - radius - grid.west) / grid.cell, 0.0), grid.columns - 1.0))
    right = int(min(max((x + radius - grid.west) / grid.cell, 0.0), grid.columns - 1.0))
    bottom = int(min(max((y - radius - grid.south) / grid.cell, 0.0), grid.rows - 1.0))
    top = int(min(max((y + radius - grid.south) / grid.cell, 0.0), grid.rows - 1.0))
    count = 0
    for row in range(bottom * grid.columns, top * grid.columns + 1, grid.columns):
        for slot in range(grid.starts[row + left], grid.starts[row + right + 1]):
            point = grid.points[slot]
            east, north = grid.x[point] - x, grid.y[point] - y
            found[count] = point
            count += east * east + north * north <= radius * radius
    return count


@inner
def points_near(
    grid: Grid, x: float, y: float, wanted: int, found: np.ndarray
) -> tuple[int, float]:
    """Write at least the `wanted` nearest points to `found`, in no order.

    Returns their number and a radius that holds no others: infinite if there are no others.
    """
    total = len(grid.points)
    radius = math.inf if wanted >= total else grid.cell * math.sqrt(wanted / 4.0)
    count = points_within(grid, x, y, radius, found)
    while count > 4 * wanted and radius > 1.0:
        radius *= 0.5
        count = points_within(grid, x, y, radius, found)
    while count < min(wanted, total):
        radius *= 1.4
        count = points_within(grid, x, y, radius, found)
    return count, math.inf if count == total else radius


@allocating
def courier_grid(plan: Plan, couriers: np.ndarray) -> Grid:
    x, y = np.empty(len(couriers)), np.empty(len(couriers))
    for slot in range(len(couriers)):
        x[slot], y[slot] = plan.couriers[couriers[slot]].x, plan.couriers[couriers[slot]].y
    return build_grid(x, y)


@allocating
def source_grid(plan: Plan, claims: np.ndarray) -> Grid:
    x, y = np.empty(len(claims)), np.empty(len(claims))
    for slot in range(len(claims)):
        x[slot], y[slot] = plan.claims[claims[slot]].source_x, plan.claims[claims[slot]].source_y
    return build_grid(x, y)
