"""Shifts that recur by the clock, and their file."""

import pytest
from sample_logs import timed
from small import log_of_days

import desim


def worked(scenario):
    """Each courier's hours on the clock of the first day."""
    couriers = scenario.day().couriers
    spans = zip(couriers["start"] + scenario.clock, couriers["end"] + scenario.clock, strict=True)
    return sorted((start / 3600, end / 3600) for start, end in spans)


def days(folder, roster, until="48h"):
    (folder / "roster.csv").write_text(roster, "utf-8")
    keys = {"clock": "12:00", "weekday": "friday", "area": {"width": "1km", "height": "1km"}}
    keys["claims"] = {"rate": "1/h", "until": until, "weekdays": {}}
    keys["couriers"] = {"speed": "5m/s", "shifts": "roster.csv"}
    return desim.Scenario(keys, folder=folder)


@pytest.mark.parametrize(
    "roster",
    [
        "weekday,start,end,count\nfriday,10:00,14:00,1\nsaturday,22:00,02:00,2\nmonday,9:00,17:00,5",
        "\ufeffWeekday;Start;End;Count\r\nFri;10:00:00;14:00:00;1\r\nSat.;10 PM;2:00 am;2\r\n\r\n",
        "start,end,weekday\n10,14,Wed-Fri\n22,2,Sa\n22,2,Sat-Mon",
    ],
)
def test_a_roster_as_it_is_saved(tmp_path, roster):
    assert worked(days(tmp_path, roster)) == [(12, 14), (46, 50), (46, 50)]


def test_it_recurs_for_as_long_as_claims_come(tmp_path):
    assert worked(days(tmp_path, "start,end\n13:00,24:00", "25h")) == [(13, 24)]
    assert worked(days(tmp_path, "start,end\n13:00,24:00", "26h")) == [(13, 24), (37, 48)]


def test_it_may_be_named_beside_a_raw_log(tmp_path):
    (roster := tmp_path / "roster.csv").write_text("start,end\n13:00,15:00")
    (log := tmp_path / "log.csv").write_text(timed("12:00", "14:00"))
    keys = {"couriers.shifts": str(roster)}
    proposed = desim.propose(log, overrides=keys).scenario()
    assert worked(proposed) == [(13, 15)]
    roster.write_text("start,end\n12:00,15:00")
    replayed = desim.backtest(
        proposed, log, None, 1, dispatcher="greedy", overrides=keys, workers=1, cache=False
    )
    assert replayed.claims["simulated_assigned"].tolist() == [0, 0]


def test_a_backtest_looks_for_it_in_the_working_folder_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "roster.csv").write_text("start,end\n12:00,15:00")
    (log := tmp_path / "log.csv").write_text(timed("12:00", "14:00"))
    model = desim.Scenario(desim.propose(log).keys, folder=tmp_path / "model")
    keys = {"couriers.shifts": "roster.csv"}
    replayed = desim.backtest(
        model, log, None, 1, dispatcher="greedy", overrides=keys, workers=1, cache=False
    )
    assert replayed.claims["simulated_assigned"].tolist() == [0, 0]


def test_it_follows_a_change_of_the_clocks():
    keys = {"log.time_zone": "Europe/Berlin", "couriers.shifts": [{"at": "15:00", "length": "2h"}]}
    starts = [start for start, _ in worked(log_of_days(keys=keys))]
    assert starts == pytest.approx([15, 39, 62, 86])


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("start,end\n10:00,25:00", "no time of day.*row 2"),
        ("start,end,count\n10:00,12:00,1.5", "whole number.*row 2"),
        ("start,end,weekday\n10:00,12:00,S", "such as Monday.*row 2"),
        ("start,end,riders\n10:00,12:00,4", "'riders' is not understood"),
        ("start,count\n10:00,4", "end"),
        ("start,end\n", "from 1 to"),
        ("start,end,count\n10:00,12:00,1e12", "limit"),
    ],
)
def test_a_bad_roster_is_named(tmp_path, roster, message):
    with pytest.raises(desim.InputError, match=f"(?s){message}"):
        days(tmp_path, roster)


def test_a_file_in_an_override_is_beside_the_scenario_or_else_in_the_working_folder(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (model := tmp_path / "model").mkdir()
    (model / "scenario.toml").write_text(
        'area = { width = "1km", height = "1km" }\nclaims = { rate = "9/h", until = "1h" }\n'
        'couriers = { count = 1, speed = "5m/s" }'
    )
    keys = {"couriers.shifts": "roster.csv"}
    for folder, count in ((tmp_path, 2), (model, 3)):
        (folder / "roster.csv").write_text(f"start,end,count\n00:00,01:00,{count}\n")
        loaded = (
            desim.load_scenario("model", keys),
            desim.load_scenario("model").with_overrides(keys),
        )
        assert [each.settings.couriers.shifts[0].count for each in loaded] == [count] * 2
