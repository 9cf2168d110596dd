"""What notebooks show of the public objects."""

import numpy as np
import pandas as pd
from small import claim, courier, scenario

import desim

MARKUP = "<img src=x>\x1b[2J"


def shown(thing):
    text, html = repr(thing), thing._repr_html_()
    assert len(text) < 1200
    assert "\x1b" not in text + html
    assert "<img" not in html
    return text


def test_runs_and_their_parts_show_short_tables_and_keep_text_as_text():
    claims = [claim(0, 100, 300, id=f"{MARKUP}{n}" + "x" * 500 * n) for n in range(200)]
    day = scenario(claims, [courier()], {"name": MARKUP, "horizon": "400s"})
    simulation = desim.Simulation(day)
    gamble = simulation.gamble
    waiting, fleet, answer = gamble.claims, gamble.fleet, desim.Assignment({claims[0]["id"]: "c0"})
    assert "a table of 200" in shown(day)
    assert all("waiting claims   200" in shown(each) for each in (gamble, simulation))
    assert "And 192 more" in shown(waiting)
    assert "&lt;img src=x&gt;" in waiting._repr_html_()
    assert "assign" in shown(answer)
    frame = waiting.to_pandas()
    assert frame[["source_x", "trip"]].drop_duplicates().to_numpy().tolist() == [[100, 200]]
    frame["trip"] = 0
    assert waiting.trip[0] == 200

    later = simulation.step(answer)
    while simulation.step(desim.Assignment()):
        pass
    assert all("is over" in shown(stale) for stale in (fleet, later, simulation))
    assert "0.5%" in shown(desim.result_of(simulation))


def test_proposals_and_fits_show_short_tables(tmp_path):
    rng, names = np.random.default_rng(0), ("pickup_x", "pickup_y", "dropoff_x", "dropoff_y")
    log = pd.DataFrame({name: rng.uniform(0, 4000, 600) for name in names})
    log["created"] = pd.date_range("2024-03-04", periods=600, freq="7min")
    log.to_csv(tmp_path / "log.csv", index=False)
    assert "pickup_x" in shown(desim.propose(tmp_path / "log.csv"))
    assert "Fitted to 600 claims" in shown(desim.fit_log(tmp_path / "log.csv"))
