"""A matching of scored insertions, whose work grows with the claims and not with the pairs."""

import math
from collections.abc import Callable

import numpy as np

from desim.compiled import kernel
from desim.gamble import Assignment, Couriers, Gamble
from desim.routing.insertion import cheapest_insertion
from desim.routing.matching import Candidates, match_candidates
from desim.routing.nearest import NO_POINT, index_couriers, index_sources, next_nearest, search_from
from desim.routing.pairs import PAIR, describe_pair
from desim.routing.plan import Plan, has_room, place_of, source_of, take_in_hand
from desim.routing.priority import priority_bonus
from desim.routing.readiness import due_claims, usual_leads
from desim.routing.timing import Costs

# Each member of the scarcer side looks at so many of the other, or at more if the tick is small.
_NEAREST, _SMALL_TICK = 24, 1024

# From feasible insertions, and the position among the couriers of the one whose each is.
Score = Callable[[np.recarray, np.ndarray], np.ndarray]


def match_near(
    gamble: Gamble, couriers: Couriers, costs: Costs, score: Score
) -> tuple[Assignment, Couriers]:
    """As many near pairs as can be made, with higher priorities first, and then the best score.

    Whoever is left over looks further, until no claim that is due fits any courier who is left.
    It returns those couriers too.
    """
    plan, leads = gamble.draft(couriers), usual_leads(gamble)
    claims, next_due = due_claims(plan, gamble.claims.number, couriers.number, gamble.now, leads)
    assignment, free, nearest = Assignment(), np.arange(len(couriers)), _NEAREST
    while len(claims) and len(free):
        level = priority_bonus(plan, claims, math.inf, 1.0)
        # Couriers who looked at their nearest claims alone could miss an urgent one.
        by_claim = len(claims) <= len(free) or bool(level[0])
        rows, columns = (len(claims), len(free))[:: 1 if by_claim else -1]
        wanted = min(columns, max(nearest, _SMALL_TICK // rows))
        pairs, ends = np.empty(rows * wanted, PAIR), np.empty((2, rows * wanted), np.int64)
        found = _near_pairs(plan, claims, couriers.number[free], by_claim, costs, pairs, ends)
        if found:
            claim, courier = ends[:, :found]
            row, column = (claim, courier) if by_claim else (courier, claim)
            scores = score(pairs[:found].view(np.recarray), free[courier])
            one_more_pair = np.ptp(scores) * min(rows, columns) + 1
            gains = scores - scores.min() + one_more_pair * (1 + level[claim])
            starts = np.searchsorted(row, np.arange(rows + 1))
            chosen = match_candidates(Candidates(starts, column, gains), columns)[0]
            claim, courier = ends[:, chosen[chosen >= 0]]
            assignment.assign_many(np.column_stack([claims[claim], couriers.number[free[courier]]]))
            claims, free = np.delete(claims, claim), np.delete(free, courier)
        if wanted == columns:
            break
        nearest *= 4
    return assignment.ask_again(next_due), couriers[free]


@kernel
def _near_pairs(
    plan: Plan,
    claims: np.ndarray,
    couriers: np.ndarray,
    by_claim: bool,
    costs: Costs,
    pairs: np.ndarray,
    ends: np.ndarray,
) -> int:
    """Fill in the feasible pairs, with each one's claim and courier in `ends`, and count them."""
    index = index_couriers(plan, couriers) if by_claim else index_sources(plan, claims)
    rows, found = len(claims) if by_claim else len(couriers), 0
    for row in range(rows):
        if by_claim:
            search_from(index, plan.ground, source_of(plan.claims[claims[row]]))
        else:
            search_from(index, plan.ground, place_of(plan.couriers[couriers[row]]))
        for _ in range(len(pairs) // rows):
            partner = next_nearest(index)[0]
            if partner == NO_POINT:
                break
            ends[0, found], ends[1, found] = (row, partner) if by_claim else (partner, row)
            courier = plan.couriers[couriers[ends[1, found]]]
            if has_room(courier):
                take_in_hand(plan, claims[ends[0, found]])
                insertion = cheapest_insertion(plan, courier, costs, math.inf, courier.locked)
                if insertion.pickup_at >= 0:
                    describe_pair(plan, courier, insertion, pairs[found])
                    found += 1
    return found
