import math

import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.learning.deliberation import Deliberation
from desim.learning.features import FEATURES, LIMIT, gap
from desim.learning.patience import Patience
from desim.learning.prospects import PROSPECTS


def prospects(gamble):
    """Of the first claim, and of its first candidate."""
    deliberation = Deliberation(gamble, 2, patience=Patience())
    seen = deliberation.offer(deliberation.claims, deliberation.with_room()).features
    assert all(np.abs(table).max() <= LIMIT for table in seen)
    return {
        name: value
        for kind, row in [("claim", seen.claims[0]), ("pair", seen.pairs[0, 0])]
        for name, value in zip(PROSPECTS[kind], row[len(FEATURES[kind]) :], strict=True)
    }


def stretched(size, priority=0):
    """Jobs take 100 s. c1 is 40 s from q1, and c0 will end 10 s from it, in 90 s."""
    claims = [
        claim(0, 0, 100 * size, priority=priority),
        claim(10 * size, 110 * size, 210 * size, ready=80 * size, priority=priority),
    ]
    fleet = [courier(0, end=np.inf), courier(150 * size, end=np.inf)]
    simulation = desim.Simulation(scenario(claims, fleet, {"dispatch_interval": f"{10 * size}s"}))
    return prospects(simulation.step(desim.Assignment({"q0": "c0"})))


def test_they_tell_when_to_set_out_and_who_is_free_next():
    expected = {"own_job": 1, "until_wanted": 0.7, "approach": 0.4, "excess": 0, "detour": 0.7}
    expected |= {"ticks_to_spare": math.log(1 + 3), "spare_share": 0.5, "tick": math.log(0.1)}
    # c0 would be there at 110 s, and half a tick, for a parcel that is ready at 80 s.
    expected |= {"next_free_excess": gap.py_func(0.35), "next_free_approach": gap.py_func(0.1)}
    seen = stretched(1)
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_they_depend_on_no_unit_and_no_scale_of_priority():
    assert stretched(30, priority=50) == pytest.approx(stretched(3), abs=0.01)


def test_patience_counts_the_claims_that_were_left_and_vanished():
    claims = [claim(0, 0, 500), claim(0, 0, 500, cancel_at=25), claim(0, 0, 500, cancel_at=999)]
    simulation = desim.Simulation(scenario(claims, [courier()], {"horizon": "55s"}))
    patience = Patience()
    while gamble := simulation.gamble:
        deliberation = Deliberation(gamble, 2, patience=patience)
        if offer := deliberation.offer(deliberation.claims, deliberation.with_room()):
            deliberation.accept(offer, np.array([0, -1, -1]))
        simulation.step(deliberation.assignment)
    seen = patience.seen[0]
    assert (seen["cancelled"], seen["youngest_cancelled"]) == (1, 30)
    assert (seen["waited"], seen["oldest_waiting"]) == (30 + 50, 50)
