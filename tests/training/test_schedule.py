"""Training, validation and test never share a day."""

import numpy as np
from small import claim, courier, scenario

from desim.learning.days import training_days, validation_days
from desim.training.schedule import schedule_of

DAY = 86_400


def test_the_days_of_a_log_are_parted():
    claims = [claim(day * DAY + 40_000 + n, 0, 100 + day) for day in range(12) for n in range(3)]
    schedule = schedule_of(scenario(claims, [courier()]), [])

    def played(seeds):
        return {int(schedule.scenario_of(s).day(s).claims["trip"][0]) - 100 for s in seeds}

    assert played(range(20)) == {3, 7, 11}
    assert played(validation_days(8)) == {1, 9}
    assert played(training_days(np.random.default_rng(0), 60)) == {0, 2, 4, 5, 6, 8, 10}
    assert "day 4, day 8, day 12" in schedule.note


def test_a_function_gives_each_day_its_scenario():
    schedule = schedule_of(lambda day: ["easy", "city"][day % 2], [])
    assert [schedule.scenario_of(day).name for day in (4, 7)] == ["easy", "city"]
