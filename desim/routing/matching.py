"""Choosing pairs: the best matching for a table of scores, or for a sparse list of gains."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import inline, kernel


def match_scores(scores: np.ndarray, minimum: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the best matching. A score of minus infinity forbids a pair.

    Without `minimum`, as many pairs as possible are made. With it, each pair is worth what it
    scores above the minimum, and the others stay unmatched.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csgraph, csr_array

    if scores.shape[0] > scores.shape[1]:
        return match_scores(scores.T, minimum)[::-1]
    if minimum is not None:
        rows, columns = linear_sum_assignment(np.maximum(scores - minimum, 0), maximize=True)
        made = scores[rows, columns] > minimum
    else:
        # One way out for each row that no matching can serve; a large penalty would cost accuracy.
        allowed = scores > -np.inf
        left_over = 0
        if not allowed.all():
            partners = csgraph.maximum_bipartite_matching(csr_array(allowed), perm_type="column")
            left_over = int((partners < 0).sum())
        padded = np.hstack([scores, np.zeros((len(scores), left_over))])
        rows, columns = linear_sum_assignment(padded, maximize=True)
        made = columns < scores.shape[1]
    return rows[made], columns[made]


class Candidates(NamedTuple):
    """Row `r` may take the pairs from `starts[r]` up to `starts[r + 1]`."""

    starts: np.ndarray
    columns: np.ndarray
    gains: np.ndarray


@kernel
def match_candidates(candidates: Candidates, column_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The matching of greatest total gain, in which any row may stay unmatched.

    Returns each row's pair (-1 for none) and profit. No pair left out of `candidates` can improve
    the matching unless it gains more than its row's profit, which is how pruning stays exact.
    SciPy's solvers do not give these dual values.
    """
    starts, columns, gains = candidates
    row_count = len(starts) - 1
    chosen, profit = np.empty(row_count, np.int64), np.zeros(row_count)
    price, loss = np.zeros(column_count), np.zeros(column_count)
    owner, reached_by = np.empty(column_count, np.int64), np.empty(column_count, np.int64)
    reached_from, seen = np.empty(column_count, np.int64), np.empty(column_count, np.int64)
    for column in range(column_count):
        owner[column], loss[column] = -1, math.inf

    # Each new row pushes others along the chain of columns that loses least.
    for newcomer in range(row_count):
        chosen[newcomer] = -1
        row, row_loss = newcomer, 0.0
        least, quitter, vacancy = 0.0, newcomer, -1
        settled = found = 0
        while True:
            for pair in range(starts[row], starts[row + 1]):
                column = columns[pair]
                through = row_loss + profit[row] + price[column] - gains[pair]
                if row != newcomer:
                    through = max(through, row_loss)  # Rounding must not reopen settled columns.
                if through < min(least, loss[column]):
                    if owner[column] < 0:
                        least, vacancy = through, column
                    else:
                        if loss[column] == math.inf:
                            seen[found] = column
                            found += 1
                        loss[column] = through
                    reached_by[column], reached_from[column] = pair, row
            if settled == found or _bring_least_forward(seen, loss, settled, found) >= least:
                break
            row, row_loss = owner[seen[settled]], loss[seen[settled]]
            settled += 1
            if row_loss + profit[row] < least:
                least, quitter, vacancy = row_loss + profit[row], row, -1

        profit[newcomer] = -least
        for slot in range(found):
            column = seen[slot]
            if slot < settled:
                price[column] += least - loss[column]
                profit[owner[column]] -= least - loss[column]
            loss[column] = math.inf
        if vacancy < 0 and quitter != newcomer:
            vacancy, chosen[quitter] = columns[chosen[quitter]], -1
        while vacancy >= 0:
            row = reached_from[vacancy]
            given_up = columns[chosen[row]] if row != newcomer else -1
            owner[vacancy], chosen[row] = row, reached_by[vacancy]
            vacancy = given_up
    return chosen, profit


@inline
def _bring_least_forward(seen: np.ndarray, loss: np.ndarray, first: int, end: int) -> float:
    best = first
    for slot in range(first + 1, end):
        if loss[seen[slot]] < loss[seen[best]]:
            best = slot
    seen[first], seen[best] = seen[best], seen[first]
    return loss[seen[first]]
