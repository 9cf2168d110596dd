import pytest
from small import claim, courier, scenario, scripted

import desim


@pytest.mark.parametrize("taker", ["c0", "c1"])
def test_a_claim_cannot_be_both_moved_and_kept_by_a_new_route(taker):
    day = scenario([claim(0, 100, 200)], [courier(), courier()], {"couriers.max_claims": 2})
    kept = [("q0", "pickup"), ("q0", "dropoff")]
    script = {
        0: lambda assignment: assignment.assign("q0", "c0"),
        10: lambda assignment: assignment.replace_route("c0", kept).move("q0", taker),
    }
    with pytest.raises(desim.IllegalAssignment, match="used twice"):
        desim.simulate(day, scripted(script))


def test_a_move_may_not_leave_a_parcel_aboard_too_long():
    """Without the errand for q0, q1 would be picked up early and then wait aboard for q2."""
    claims = [claim(0, -100, -100), claim(0, 50, 70), claim(0, 60, 70, ready=260)]
    limits = {"couriers.max_claims": 3, "rules.max_aboard": "50s"}
    script = {
        0: lambda a: a.assign("q0", "c0").assign("q1", "c0", 2).assign("q2", "c0", 3, 4),
        10: lambda a: a.move("q0", "c1"),
    }
    with pytest.raises(desim.IllegalAssignment, match=r"at 10 s .*'q1'.*max_aboard"):
        desim.simulate(scenario(claims, [courier(), courier()], limits), scripted(script))
