"""Rounds of matching waiting claims to offers. Later rounds build bundles."""

from typing import NamedTuple

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import Record, as_int
from desim.routing.matching import Candidates, match_candidates
from desim.routing.nearest import (
    NO_POINT,
    Index,
    drop_last,
    index_couriers,
    next_nearest,
    search_from,
)
from desim.routing.plan import Plan, has_room, may_take, source_of, waits_from

from .entries import PASSED_OVER, QUEUED, UNMATCHED, place, take_up
from .neighbours import Neighbours, find_near
from .offers import Offer, offer, offer_or_promise
from .tuning import CLAIMS_PER_PLACE, FULL_ROUNDS, FURTHER_TRIES, OFFER_SPREAD, OFFERS
from .valuation import Valuation


class _Round(NamedTuple):
    """The offers of one round, claim after claim."""

    slots: np.ndarray  # their couriers' positions in the fleet
    gains: np.ndarray
    positions: np.ndarray  # of the pickup and the drop-off
    wanted: np.ndarray  # for each of the fleet, whether some claim is counting on them


@allocating
def match_waiting(
    plan: Plan, valuation: Valuation, neighbours: Neighbours, entries: np.ndarray
) -> None:
    fleet, starts = neighbours.fleet, np.zeros(len(entries) + 1, np.int64)
    most, unmatched = (OFFERS + 1) * len(entries), len(entries)
    slots, gains, positions = (
        np.empty(most, np.int64),
        np.empty(most),
        np.empty((most, 2), np.int64),
    )
    rounds = placed = 0
    while unmatched:
        offers = _Round(slots, gains, positions, np.zeros(len(fleet), np.int64))
        reserves = _reserves(plan, fleet, unmatched)
        index, size = index_couriers(plan, fleet[reserves]), 0
        rounds += 1
        turns = unmatched if rounds <= FULL_ROUNDS else CLAIMS_PER_PLACE * max(placed, 2)
        for row in range(len(entries)):
            entry = entries[row]
            if entry.state == UNMATCHED and turns:
                turns -= 1
                take_up(plan, entry)
                size = _gather_offers(plan, valuation, neighbours, entry, offers, size)
                span = starts[row], size
                size = _reserve_one(plan, valuation, fleet, (reserves, index), entry, offers, span)
                entry.state = UNMATCHED if size > starts[row] else PASSED_OVER
                for pair in range(starts[row], size):
                    gains[pair] += entry.bonus
            starts[row + 1] = size

        chosen = match_candidates(Candidates(starts, slots, gains), len(fleet))[0]
        unmatched = placed = 0
        for row in range(len(entries)):
            pair = chosen[row]
            if pair >= 0:
                courier = plan.couriers[fleet[slots[pair]]]
                room = has_room(courier)
                place(plan, entries[row], courier, positions[pair, 0], positions[pair, 1])
                placed += 1
                if not room:
                    entries[row].state = QUEUED
            unmatched += entries[row].state == UNMATCHED
        if unmatched and _all_promised(plan, fleet):
            for row in range(len(entries)):
                if entries[row].state == UNMATCHED:
                    entries[row].state = PASSED_OVER
            return


@inline
def _all_promised(plan: Plan, fleet: np.ndarray) -> bool:
    for slot in range(len(fleet)):
        if plan.couriers[fleet[slot]].claims <= plan.couriers[fleet[slot]].max_claims:
            return False
    return True


@inner
def _gather_offers(
    plan: Plan,
    valuation: Valuation,
    neighbours: Neighbours,
    entry: Record,
    offers: _Round,
    first: int,
) -> int:
    """Write the best offers of the claim's neighbours from `first` on. Returns where they end."""
    end, least_gain = first, 0.0
    for index in range(find_near(plan, neighbours, entry, valuation.now)):
        slot = neighbours.found[entry.first_near + index]
        courier = plan.couriers[neighbours.fleet[slot]]
        if entry.bonus and not has_room(courier):
            continue  # A claim with priority is not left waiting for a promise.
        made = offer_or_promise(plan, valuation, courier, entry.worth - least_gain)
        gain = entry.worth - made.cost
        if gain > least_gain:
            pair = end if end < first + OFFERS else _worst(offers, first)
            _note(offers, pair, slot, gain, made)
            end, least_gain = (
                max(end, pair + 1),
                max(least_gain, gain - OFFER_SPREAD * valuation.job),
            )
            if end == first + OFFERS:
                least_gain = max(least_gain, offers.gains[_worst(offers, first)])
    return end


@allocating
def _reserves(plan: Plan, fleet: np.ndarray, claims: int) -> np.ndarray:
    """The positions of the idle couriers or, if they are fewer than the claims, all with room."""
    idle, reserves, count = 0, np.empty(len(fleet), np.int64), 0
    for number in fleet:
        idle += has_room(plan.couriers[number]) and plan.couriers[number].claims == 0
    for slot in range(len(fleet)):
        courier, reserves[count] = plan.couriers[fleet[slot]], slot
        count += has_room(courier) and (courier.claims == 0 or idle < claims)
    return reserves[:count]


@inner
def _reserve_one(
    plan: Plan,
    valuation: Valuation,
    fleet: np.ndarray,
    further: tuple[np.ndarray, Index],
    entry: Record,
    offers: _Round,
    span: tuple[int, int],
) -> int:
    """See that the claim has a good offer which no earlier claim is counting on.

    Claims at one source all have the same neighbours, however many more couriers stand idle.
    """
    (first, end), (reserves, index), claim = span, further, plan.claims[entry.claim]
    own, own_gain, best_gain = -1, 0.0, 0.0
    for pair in range(first, end):
        best_gain = max(best_gain, offers.gains[pair])
        if offers.gains[pair] > own_gain and not offers.wanted[offers.slots[pair]]:
            own, own_gain = pair, offers.gains[pair]

    search_from(index, plan.ground, source_of(claim))
    tries = FURTHER_TRIES if own < 0 or own_gain < best_gain else 0
    # Without any offer, a claim that would take almost any looks as far as it must.
    if (
        end == first
        and entry.worth
        > valuation.now - min(valuation.now, waits_from(claim)) + tries * valuation.job
    ):
        tries = len(reserves)
    while tries:
        label = next_nearest(index)[0]
        if label == NO_POINT:
            break
        slot = reserves[label]
        courier = plan.couriers[fleet[slot]]
        if offers.wanted[slot]:
            drop_last(index)
        elif may_take(courier, claim):
            made = offer(plan, valuation, courier, entry.worth - own_gain, as_int(courier.locked))
            tries -= 1
            if entry.worth - made.cost > own_gain:
                own, own_gain, tries = end, entry.worth - made.cost, min(tries, 2)
                _note(offers, own, slot, own_gain, made)
    if own >= 0:
        offers.wanted[offers.slots[own]] = 1
    return max(end, own + 1)


@inline
def _note(offers: _Round, pair: int, slot: int, gain: float, made: Offer) -> None:
    offers.slots[pair], offers.gains[pair] = slot, gain
    offers.positions[pair, 0], offers.positions[pair, 1] = made.pickup_at, made.dropoff_at


@inline
def _worst(offers: _Round, first: int) -> int:
    worst = first
    for pair in range(first + 1, first + OFFERS):
        if offers.gains[pair] < offers.gains[worst]:
            worst = pair
    return worst
