"""Each customer is quoted a time, and orders unless it is longer than they will wait."""

import math

from ..engine.clock import Process
from ..engine.open_model import Model
from ..scenario.schema.people import Customers


def customers(model: Model, settings: Customers) -> Process:
    requests = model.watch("requested")
    while True:
        claim = (yield requests.get()).claim
        if claim.status != "waiting" or claim.scheduled:
            continue
        quoted = model.quote(claim) + settings.padding
        if claim.promised < math.inf:  # A standing promise is the shortest that is quoted.
            quoted = max(quoted, claim.promised)
        if settings.promise and quoted < math.inf:
            model.restate(claim, promised=quoted)
        tolerance = settings.tolerance
        if tolerance and quoted - claim.created > tolerance.draw_one(model.rng_for(claim)):
            model.cancel(claim, reason="customer_did_not_order")
