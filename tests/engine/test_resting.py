"""Ticks with nothing to decide are passed over, and the run is the same."""

import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim.dispatchers.greedy import Greedy
from desim.dispatchers.lookahead import Lookahead


class Counting(Greedy):
    asked = 0

    def __call__(self, gamble):
        self.asked += 1
        return super().__call__(gamble)


class Resting(Counting):
    rests_until = np.inf


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("easy", {"claims.rate": "3/h"}),
        ("city", {"claims.scale": 0.02}),
        ("dark-store", {"claims.scale": 0.05}),
        ("marketplace", {"claims.scale": 0.02}),
        ("warehouse", {"claims.scale": 0.1}),
    ],
)
def test_a_dispatcher_that_rests_gets_the_same_run(name, changes):
    day, awake, resting = desim.load_scenario(name, changes), Counting(), Resting()
    first, second = desim.simulate(day, awake), desim.simulate(day, resting)
    assert resting.asked < 0.7 * awake.asked
    assert awake.asked == len(first.ticks)
    for table in ("claims", "legs", "ticks"):
        one, other = (
            getattr(run, table).drop(columns="dispatcher_seconds", errors="ignore")
            for run in (first, second)
        )
        pd.testing.assert_frame_equal(one, other)


def test_lookahead_rests_through_an_empty_month():
    class Counted(Lookahead):
        asked = 0

        def line_up(self, plan, couriers):
            self.asked += 1
            return super().line_up(plan, couriers)

    claims = [claim(day * 86_400, (100, 0), (100, 900)) for day in (0, 30)]
    day = scenario(claims, [courier((0, 0), end=np.inf)], {"dispatch_interval": "30s"})
    result = desim.simulate(day, dispatcher := Counted())
    assert result.metrics["delivered"] == 2
    assert dispatcher.asked < 300
    assert not desim.audit(result)
