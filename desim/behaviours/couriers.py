"""A courier thinks over each offer, and hands it back unless it pays enough for its length."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..engine.actors import LiveClaim, LiveCourier
from ..engine.clock import Process
from ..engine.open_model import Model
from ..scenario.schema.money import Pay
from ..scenario.schema.people import Offers
from ..units import HOUR

_BENEFIT_OF_THE_DOUBT = 5  # offers that count as accepted before any is made


def couriers(model: Model, offers: Offers, pay: Mapping[str, Pay | None]) -> Process:
    env, assigned = model.env, model.watch("assigned")
    refusals = Counter[Any]()  # by claim, and by claim and courier
    answered, refused = _BENEFIT_OF_THE_DOUBT, 0

    def consider(claim: LiveClaim, courier: LiveCourier) -> Process:
        nonlocal answered, refused
        # The same courier meets the same claim in the same mood under every dispatcher.
        rng, offered = model.rng_for(claim, courier, refusals[claim, courier]), env.now
        least = offers.least_hourly.draw_one(rng) if offers.least_hourly else 0.0
        accepts = hourly_pay(model, claim, courier, pay[courier.type]) >= least
        if delay := offers.delay.draw_one(rng) if offers.delay else 0.0:
            if not courier.paused and all(held.last_assigned == offered for held in courier.holds):
                model.pause(courier, delay)  # One who has other work gets on with it meanwhile.
            yield env.timeout(delay)
        if claim.last_assigned != offered or claim.status != "in_progress":
            return
        answered += 1
        if not accepts and claim.picked_up is None:
            model.refuse(claim)
            refused += 1
            refusals.update([claim, (claim, courier)])
            if refusals[claim] >= offers.most_refusals:
                model.cancel(claim, reason="rejected")
        model.expect(refusal=refused / answered)

    while True:
        event = yield assigned.get()
        env.process(consider(event.claim, event.courier))


def hourly_pay(model: Model, claim: LiveClaim, courier: LiveCourier, pay: Pay | None) -> float:
    """As the offer shows it: the way to the source, the trip and the two stops."""
    if pay is None or not pay.by_the_claim:
        return float("inf")  # Those on a wage take what they are given.
    metres = claim.arrival_distance + claim.trip
    seconds = metres / courier.speed + claim.expected_service
    earned = (
        pay.per_claim + pay.per_km * metres / 1000 + pay.bonus_at(model.clock_at(claim.created))
    )
    return float(earned * HOUR / max(seconds, 1.0))
