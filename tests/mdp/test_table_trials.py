import numpy as np
import pytest

import desim
from desim.dispatchers.tabular.trials import Trials
from desim.dispatchers.tabular.warehouse_learning import WarehouseLearner, WarehouseOptions
from desim.dispatchers.tabular.zone_value import FLAT
from desim.training import Job


@pytest.mark.parametrize(
    ("gains", "adopted", "played"),
    [
        ([(2, -9), (3, -9), (2, -9), (3, -9)], True, 4),
        ([(9, 0), (-7, 0), (8, 0), (-6, 0)], False, 4),  # It may be luck.
        ([(-1, 9), (-1, 9), (-1, 9), (99, 9)], False, 3),
        ([(0, 2), (0, 3), (0, 2), (0, 3)], True, 4),  # The second figure breaks a tie.
        ([(5, 5)], False, 1),
        ([], False, 0),
    ],
)
def test_a_change_must_win_clearly_on_the_same_days(gains, adopted, played):
    days = []

    def play(table, day):
        days.extend([day] * table.moves)
        return tuple(1000 * day + np.multiply(gains[day], table.moves))

    trial = Trials(FLAT, play, lambda: range(len(gains)), caution=2)
    assert (trial.offer(moves=True), trial.table.moves, len(days)) == (adopted, adopted, played)


def test_later_rounds_find_each_part_of_the_day_its_own_threshold(tmp_path):
    best = np.repeat([0.48, 0.3, 0.19, 0.3], 2)
    scenario = desim.load_scenario("warehouse")
    job = Job(lambda day: scenario, tmp_path, 0, None, "cpu", False, print)
    learner = WarehouseLearner(job, WarehouseOptions())

    def play(table, day):
        return (-np.abs((table.charge_below or 0.1) - best).sum(),)

    trial = Trials(learner.table, play, lambda: range(2), caution=2)
    for learner.rounds in (1, 2, 3):
        learner._try_thresholds(trial)
    hours = [trial.table.threshold(3600 * hour) for hour in range(5, 15)]
    assert hours == pytest.approx([0.48, *best, 0.3], abs=0.005)
