"""The matching that the table policies end with."""

import math

import numpy as np

from desim.gamble import Assignment, Couriers, Gamble
from desim.routing.priority import priority_bonus
from desim.routing.readiness import due_claims, usual_leads

_PRIORITY_STEP = 1e6  # more than any score that a table or a travel time gives


def match_due(gamble: Gamble, scores: np.ndarray, couriers: Couriers) -> Assignment:
    """`gamble.match`, with higher priorities first and pre-orders held back until they are due."""
    plan, claims = gamble.draft(couriers), gamble.claims.number
    leads = usual_leads(gamble)
    due, next_due = due_claims(plan, claims, couriers.number, gamble.now, leads)
    bonus = priority_bonus(plan, claims, math.inf, _PRIORITY_STEP)
    if len(due) < len(claims):
        bonus[~np.isin(claims, due)] = -math.inf
    return gamble.match(scores + bonus[:, None], couriers).ask_again(next_due)
