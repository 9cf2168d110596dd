"""The Hungarian dispatcher."""

import math
import warnings

import numpy as np

from desim.compiled import allocating, inline, kernel
from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.insertion import fits
from desim.routing.matching import Candidates, match_candidates
from desim.routing.nearest import NO_POINT, index_couriers, index_sources, next_nearest, search_from
from desim.routing.pairs import all_approaches, deal
from desim.routing.pinning import pinned_by_run
from desim.routing.plan import Plan, has_room, place_of, source_of
from desim.routing.priority import priority_bonus
from desim.routing.readiness import Leads, due_claims, usual_leads
from desim.travel.ground import free_leg
from desim.units import parse_quantity

_FIRST_CANDIDATES = 4
_CROWD = 100
_MOST_PAIRS = 30_000_000
_LEAST_WEIGHT = 1e-300


class Hungarian:
    """The matching of claims and idle couriers with the greatest sum of exp(-distance / scale).

    A claim of higher priority is always preferred. With a `lead`, a claim takes part only once
    the nearest idle courier would be there no more than that long before it is ready.
    """

    rests_until = math.inf

    def __init__(self, scale: str = "100km", lead: str | None = None) -> None:
        self._scale = parse_quantity(scale, "length")
        if self._scale <= 0:
            raise InputError("scale must be above 0.")
        self._lead = None if lead is None else float(parse_quantity(lead, "duration"))
        if self._lead is not None and self._lead < 0:
            raise InputError("lead must be 0s or more.")

    def __call__(self, gamble: Gamble) -> Assignment:
        claims = gamble.claims.number
        if not len(claims) or not len(couriers := gamble.couriers.number):
            return Assignment()
        leads = usual_leads(gamble) if self._lead is None else (self._lead, self._lead)
        plan, now = gamble.draft(gamble.couriers), gamble.now
        many = min(len(claims), len(couriers)) > _CROWD
        if many and (found := _match_at_one_place(plan, claims, couriers, now, leads)):
            return found
        pairs, shortfall, next_due = _match_due_pinned(
            plan, claims, couriers, self._scale, now, leads
        )
        if shortfall > 0:
            warnings.warn(
                f"hungarian at {gamble.now:g} s: too many pairs to prove the matching best; its "
                f"total weight, over {len(pairs):,} pairs, is at most {shortfall:.3g} short",
                stacklevel=2,
            )
        return Assignment().assign_many(pairs).ask_again(next_due)


def _match_at_one_place(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> Assignment | None:
    """With all couriers or all sources at one place, any pairing of the nearest is the best.

    A search for near pairs would find the same few for everybody. None if this is no such case.
    """
    one_source, fleet = _same(plan.claims, claims, "source_x", "source_y"), plan.couriers
    # On streets, each type of courier has its own ways.
    start = ("x", "y") if fleet["node"][couriers[0]] < 0 else ("x", "y", "type")
    if not (one_source or _same(fleet, couriers, *start)):
        return None
    due, next_due = due_claims(plan, claims, couriers, now, leads)
    if one_source:
        metres = all_approaches(plan, claims[:1], couriers, 1)[0]
        couriers = couriers[metres.argsort(kind="stable")]
    else:
        metres = all_approaches(plan, claims, couriers[:1], 1)[np.isin(claims, due), 0]
        due = due[np.lexsort([metres, -plan.claims["priority"][due]])]
    most = min(len(due), len(couriers))
    pairs = deal(plan, due[:most], couriers[:most].copy())
    return Assignment().assign_many(pairs).ask_again(next_due) if len(pairs) == most else None


def _same(table: np.ndarray, rows: np.ndarray, *names: str) -> bool:
    columns = [table[name] for name in names]
    return all(column[rows[0]] == column[rows[-1]] for column in columns) and not any(
        np.ptp(column[rows]) for column in columns
    )


@kernel
def _match_due(
    plan: Plan, waiting: np.ndarray, couriers: np.ndarray, scale: float, now: float, leads: Leads
) -> tuple[np.ndarray, float, float]:
    claims, next_due = due_claims(plan, waiting, couriers, now, leads)
    pairs, shortfall = _match(plan, claims, couriers, scale)
    return pairs, shortfall, next_due


_match_due_pinned = pinned_by_run(_match_due)


@allocating
def _match(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, scale: float
) -> tuple[np.ndarray, float]:
    """Match the scarcer side to near candidates, looking further until no far one could help."""
    by_claim = len(claims) <= len(couriers)
    index = index_couriers(plan, couriers) if by_claim else index_sources(plan, claims)
    rows, columns = min(len(claims), len(couriers)), max(len(claims), len(couriers))
    bonus = priority_bonus(plan, claims, math.inf, float(rows))  # No weight is above 1.
    starts, beyond, wanted = np.zeros(rows + 1, np.int64), np.empty(rows), np.empty(rows, np.int64)
    for row in range(rows):
        wanted[row] = _FIRST_CANDIDATES
    asked = _FIRST_CANDIDATES * rows

    while True:
        partners, weights, size = np.empty(asked, np.int64), np.empty(asked), 0
        for row in range(rows):
            if by_claim:
                search_from(index, plan.ground, source_of(plan.claims[claims[row]]))
            else:
                search_from(index, plan.ground, place_of(plan.couriers[couriers[row]]))
            for seen in range(wanted[row] + 1):
                partner, distance = next_nearest(index)
                if partner == NO_POINT or seen == wanted[row]:
                    break
                claim = row if by_claim else partner
                courier = plan.couriers[couriers[partner if by_claim else row]]
                if has_room(courier) and fits(plan, courier, claims[claim]):
                    source = source_of(plan.claims[claims[claim]])
                    metres = free_leg(plan.ground, courier, place_of(courier), source)[1]
                    partners[size], weights[size] = partner, _weight(metres, scale) + bonus[claim]
                    size += 1
            starts[row + 1], beyond[row] = size, 0.0
            if partner != NO_POINT:
                best = _weight(distance * plan.ground.least_stretch, scale)
                beyond[row] = best + bonus[row if by_claim else 0]

        chosen, profit = match_candidates(Candidates(starts, partners, weights), columns)
        shortfall, asked = 0.0, 0
        for row in range(rows):
            if beyond[row] > max(profit[row], 0.0):
                shortfall += beyond[row] - profit[row]
                wanted[row] *= 4
            asked += min(wanted[row], columns)
        if shortfall == 0 or asked > _MOST_PAIRS:
            break

    pairs, made = np.empty((rows, 2), np.int64), 0
    for row in range(rows):
        if chosen[row] >= 0:
            pairs[made, 0] = claims[row if by_claim else partners[chosen[row]]]
            pairs[made, 1] = couriers[partners[chosen[row]] if by_claim else row]
            made += 1
    return pairs[:made], shortfall


@inline
def _weight(metres: float, scale: float) -> float:
    return max(math.exp(-metres / scale), _LEAST_WEIGHT)
