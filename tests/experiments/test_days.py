import pytest
from small import log_of_days

import desim
from desim.experiments.days import days_of


@pytest.mark.parametrize("roster", [True, False])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_each_day_is_the_one_that_log_day_gives(zone, roster):
    speeds = [1.0] * 12 + [0.5] * 12
    whole = log_of_days(keys={"log.time_zone": zone, "travel.hourly_speed": speeds}, roster=roster)
    days = days_of(whole)
    assert days.labels == ["2024-03-29", "2024-03-30", "2024-03-31", "2024-04-01"]
    for seed, label in enumerate(days.labels):
        alone = desim.simulate(whole.with_overrides({"log.day": label}), "greedy", seed)
        split = desim.simulate(days(seed), "greedy", seed)
        assert split.metrics == pytest.approx(alone.metrics)
        assert split.info.started == alone.info.started


def test_a_night_that_passes_midnight_stays_whole():
    whole = log_of_days("2024-05-01", opens=19, hours=7)
    days = days_of(whole)
    runs = [desim.simulate(days(seed), "greedy").metrics for seed in range(len(days))]
    assert [run["courier_hours"] for run in runs] == [14] * 4
    assert sum(run["claims"] for run in runs) == len(whole.tables.claims["created"])


def test_one_day_is_not_split_and_a_sliver_of_a_day_is_left_out_with_a_note():
    assert days_of(log_of_days(days=1)) is None
    assert days_of(log_of_days("2024-05-01", days=1, opens=19, hours=7)) is None
    days = days_of(log_of_days("2024-05-01", keys={"log.end": "2024-05-04 10:45"}))
    assert len(days) == 3
    assert "2024-05-04 is left out" in days.notes[1]


def test_shifts_and_slowdowns_stay_on_their_day():
    shifts = [{"start": "0h", "length": "10h"}, {"start": "24h", "length": "5h", "count": 3}]
    rain = [{"start": "25h", "end": "26h", "factor": 0.5}]
    whole = log_of_days("2024-05-01", 2, keys={"couriers.shifts": shifts, "travel.slowdowns": rain})
    first, second = (days_of(whole)(seed).settings for seed in (0, 1))
    assert (first.travel.slowdowns, [shift.count for shift in second.couriers.shifts]) == ([], [3])
    assert second.travel.slowdowns[0].start == whole.clock + 3600


def test_only_a_log_that_runs_whole_gets_the_advice_to_choose_a_day():
    log = log_of_days("2024-05-01", days=9)
    for whole in (False, True):
        found = desim.compare(log, "greedy", 1, workers=1, cache=False, whole_log=whole)
        assert ("log.day chooses one" in found.summary()) == whole
