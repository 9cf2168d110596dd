"""The audit, figures, plots and exports of runs in which processes take part."""

import numpy as np
import pandas as pd
import pytest
from chaos import chaotic_run, meddler, on_stated_times, random_scenario
from small import claim, courier, scenario

import desim
from desim.plots import time_spent
from desim.plots.activity import activities, queue_of


def meddled(seed):
    day = random_scenario(seed, streets=seed % 3 == 0)
    if seed % 3 == 1 and seed % 4 == 0:
        day = on_stated_times(day, seed, ("places", "zones", "hourly")[seed // 12 % 3])
    day = day.with_processes([meddler])
    return chaotic_run(day, seed) if seed % 2 else desim.simulate(day, "insertion", seed)


@pytest.mark.parametrize("seed", range(64))
def test_whatever_processes_do_passes_the_audit_and_adds_up(seed):
    result = meddled(seed)
    assert desim.audit(result) == []
    spent, claims = time_spent(result), result.claims.set_index("id")
    assert (spent.to_numpy() >= 0).all()
    took = (claims["delivered"] - claims["created"]).dropna()
    assert spent.sum(axis=1)[took.index].tolist() == pytest.approx(took.tolist(), abs=1e-6)


def busy_day(model):
    """c0 rests from 55 s to 135 s, and hands q0 back at 150 s. c1 takes it, and waits for it."""
    yield model.env.timeout(55)
    model.pause("c0", 80)
    model.record("notes", text="=1+1")
    yield model.env.timeout(95)
    model.refuse("q0")
    yield model.watch("picked_up").get()
    model.pause("c1", 30)


@pytest.fixture
def result():
    day = scenario([claim(0, 100, 300)], [courier(), courier(-100)])
    return desim.simulate(day, "greedy", processes=[busy_day])


def test_pauses_and_waits_are_shown_as_what_they_are(result):
    assert result.claims.loc[0, ["assigned", "delivered"]].tolist() == [150, 580]
    assert result.metrics["paused_s"] == 110
    assert result.couriers["busy"].tolist() == [70, 400]
    assert "greedy and busy_day" in result.summary()
    spent = time_spent(result).loc["q0"]
    assert spent[spent > 0].to_dict() == {
        "unassigned": 150,
        "approach": 200,
        "ride": 200,
        "pause": 30,
    }
    paused = next(each.spans for each in activities(result) if each.name == "paused")
    assert np.column_stack(paused).tolist() == [[0, 55, 135], [1, 350, 380]]
    assert len(queue_of(result).who) == 0  # It had a courier at every moment.


def test_what_processes_did_is_audited_exported_and_reported_from_a_folder(result, tmp_path):
    folder = result.save(tmp_path / "run")
    assert desim.audit(folder) == []
    desim.export(folder, tmp_path / "csv")
    assert pd.read_csv(tmp_path / "csv/tables/notes.csv")["text"].tolist() == ["'=1+1"]
    assert pd.read_csv(tmp_path / "csv/actions.csv")["action"].tolist() == [
        "pause",
        "refuse",
        "pause",
    ]
    assert "busy_day" in desim.write_report(folder, tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("table", "row", "changes", "rule"),
    [
        ("actions", 0, {"time": 20.0}, "pause"),  # They drove on for 35 s.
        ("actions", 0, {"seconds": 200.0}, "pause"),
        ("actions", 2, {"time": 150.0}, "pause"),  # They made a pickup first.
        ("actions", 0, {"courier": "c1"}, "pause"),
        ("actions", 0, {"action": "hold", "claim": "q0"}, "hold"),
        ("actions", 0, {"action": "end_shift"}, "action"),
        ("actions", 1, {"action": "cancel"}, "action"),
        ("actions", 1, {"seconds": 10.0}, "assignment"),
        ("actions", 1, {"claim": "q9"}, "identity"),
        ("legs", 1, {"distance": 5.0}, "pause"),
        ("legs", 2, {"departed": 100.0}, "order"),  # They set off while paused.
        ("claims", 0, {"last_assigned": 360.0}, "pause"),
    ],
)
def test_the_audit_catches(result, table, row, changes, rule):
    getattr(result, table).loc[row, list(changes)] = list(changes.values())
    assert rule in [finding.rule for finding in desim.audit(result)]


def test_ticks_may_rest_between_claims_but_not_miss_one():
    def late(model):
        yield model.watch("shift_ended").get()
        model.add_claim((300, 0), (310, 0))

    day = scenario([claim(0, 100, 300)], [courier(), courier(9000, end=1001)])
    result = desim.simulate(day, "greedy", processes=[late])
    assert result.ticks["time"].diff().max() > 600
    assert desim.audit(result) == []
    vars(result)["ticks"] = result.ticks.query("time != 1010")
    assert "ticks" in [finding.rule for finding in desim.audit(result)]
