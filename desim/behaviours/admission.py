"""The operation turns down far orders while it is overloaded."""

from ..engine.clock import Process
from ..engine.open_model import Model
from ..scenario.schema.people import Admission


def admission(model: Model, rule: Admission) -> Process:
    requests = model.watch("requested")
    while True:
        claim = (yield requests.get()).claim
        if claim.status != "waiting" or claim.scheduled or claim.trip < rule.trip:
            continue
        if model.load >= rule.load and (
            rule.quote is None or model.quote(claim) - claim.created >= rule.quote
        ):
            model.cancel(claim, reason="rejected")
