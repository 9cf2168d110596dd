"""The textbook grid, for trying the solvers on values that can be worked out on paper."""

import numpy as np
from scipy import sparse

from .process import MDP


def grid_world(size: int = 4, slip: float = 0.0) -> MDP:
    """Each step costs 1 until the last cell is reached. A cell is `row * size + column`.

    The actions are up, down, left and right. A step into a wall, or one that slips, goes nowhere.
    """
    cells = np.arange(size * size)
    rows = np.clip(cells[:, None] // size + [-1, 1, 0, 0], 0, size - 1)
    columns = np.clip(cells[:, None] % size + [0, 0, -1, 1], 0, size - 1)
    landing = sparse.eye_array(len(cells), format="csr")
    moves, stays = landing[(rows * size + columns).ravel()], landing[np.repeat(cells, 4)]
    legal = np.broadcast_to(cells[:, None] != cells[-1], rows.shape)
    return MDP((1 - slip) * moves + slip * stays, np.full(rows.shape, -1.0), legal)
