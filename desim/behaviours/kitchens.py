"""A kitchen cooks so many orders at once, and the others wait their turn."""

import heapq
from collections import defaultdict
from typing import Any

import simpy

from ..engine.actors import LiveClaim
from ..engine.clock import Process
from ..engine.open_model import Model
from ..scenario.schema.people import Kitchens


class Kitchen:
    def __init__(self, env: simpy.Environment, cooks: int) -> None:
        self.cooks = simpy.Resource(env, cooks)
        self.cooking: dict[LiveClaim, float] = {}  # when each should be done
        self.queue: dict[LiveClaim, float] = {}  # how long each should take

    def next_free(self, now: float) -> float:
        """When a cook should be free for one more order, going by stated times alone."""
        if len(self.cooking) + len(self.queue) < self.cooks.capacity:
            return now
        free = sorted(max(done, now) for done in self.cooking.values())
        free[:0] = [now] * (int(self.cooks.capacity) - len(free))
        for claim, seconds in self.queue.items():
            if claim.status != "cancelled":
                heapq.heapreplace(free, free[0] + seconds)
        return free[0]


def kitchens(model: Model, settings: Kitchens) -> Process:
    env, requests, orders = model.env, model.watch("requested"), model.watch("created")
    known: dict[Any, Kitchen] = {}
    told: dict[LiveClaim, float] = defaultdict(float)  # the wait that is in its stated `ready`
    squared_errors = squared_times = 0.0

    def kitchen_of(claim: LiveClaim) -> Kitchen | None:
        cooks, place = claim.cooks or settings.cooks, claim.site or claim.source_id or claim.source
        if not cooks or claim.scheduled or claim.preparation <= 0:
            return None
        if place not in known:
            known[place] = Kitchen(env, int(cooks))
        return known[place]

    def announce_queues() -> Process:
        while True:
            claim = (yield requests.get()).claim
            kitchen = kitchen_of(claim) if claim.status == "waiting" else None
            if kitchen and settings.tells and (wait := kitchen.next_free(env.now) - env.now):
                told[claim] = wait
                model.restate(claim, ready=claim.ready + wait)

    def cook(claim: LiveClaim, kitchen: Kitchen) -> Process:
        nonlocal squared_errors, squared_times
        expected_wait = told.pop(claim, 0.0)
        kitchen.queue[claim] = claim.ready - claim.created - expected_wait
        with kitchen.cooks.request() as turn:
            if queued := not turn.triggered:
                model.hold(claim)
            yield turn
            kitchen.cooking[claim] = env.now + kitchen.queue.pop(claim)
            error = env.now - claim.created - expected_wait
            if claim.status != "cancelled":
                yield env.timeout(claim.preparation)
                squared_errors += error**2
                squared_times += (claim.ready - claim.created) ** 2
                model.expect(preparation=(squared_errors / squared_times) ** 0.5)
            del kitchen.cooking[claim]
        if queued:
            model.release(claim)

    env.process(announce_queues())
    while True:
        claim = (yield orders.get()).claim
        if kitchen := kitchen_of(claim):
            env.process(cook(claim, kitchen))
