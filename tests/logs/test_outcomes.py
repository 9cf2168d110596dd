"""What a log says really happened is found, kept and shown, and changes no run."""

import numpy as np
import pandas as pd
import pytest

import desim

COUNT = 60
START = pd.Timestamp("2024-03-05 23:00") + pd.to_timedelta(np.arange(COUNT), "min")
MINUTES = {"assigned": 1, "arrived": 7, "ready": 10, "picked_up": 12, "delivered": 25}


def at(minutes, form="%Y-%m-%d %H:%M:%S"):
    return (START + pd.Timedelta(minutes=minutes)).strftime(form)


def write(folder, columns):
    wobble = np.random.default_rng(0).normal(0, 0.005, (4, COUNT)).round(5)
    places = {"store_lat": 52, "store_lon": 4.3, "customer_lat": 52.01, "customer_lon": 4.31}
    places = {name: value + wobble[i] for i, (name, value) in enumerate(places.items())}
    pd.DataFrame({"placed_at": at(0), **places, **columns}).to_csv(folder / "log.csv", index=False)
    return folder / "log.csv"


def observed(path, **overrides):
    proposal = desim.propose(path, overrides={"couriers.count": 9, **overrides})
    claims = desim.simulate(proposal.scenario(), "greedy").claims
    found = {name: claims.get(f"observed_{name}") for name in MINUTES}
    return {k: set((v - claims["created"]) / 60) for k, v in found.items() if v is not None}


@pytest.mark.parametrize(
    "headers",
    [
        "assigned_at,arrived_at_store,food_ready_at,picked_up_at,delivered_at",
        "AcceptedTime,AtRestaurant,Prepared,CollectedTime,DropoffTime",
        "Confirmation,Arrival at Pickup,Marked ready,Pickup,Arrival at Destination",
        "dispatch_ts,reached_vendor_ts,actual_ready_ts,pickup_ts,completed_ts",
    ],
)
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%I:%M %p"])
def test_each_stage_is_found_also_past_midnight(tmp_path, headers, form):
    times = [at(minutes, form) for minutes in MINUTES.values()]
    columns = dict(reversed(list(zip(headers.split(","), times, strict=True))))
    assert observed(write(tmp_path, columns)) == {k: {v} for k, v in MINUTES.items()}


@pytest.mark.parametrize(
    "columns",
    [
        {"estimated_delivery_minutes": 30, "actual_delivery_minutes": 25},
        {"delivery_time": 25},
        {"Time taken (s)": 1500},
        {"picked_up_at": at(12), "ride_minutes": 13},
        {"minutes_to_pickup_min": 12, "delivery_seconds": 1500, "dropoff_min": 3},
    ],
)
def test_durations_count_from_creation_or_from_the_stage_before(tmp_path, columns):
    assert observed(write(tmp_path, columns))["delivered"] == {25}


def test_a_recorded_ready_time_is_an_outcome_and_an_estimate_a_statement(tmp_path):
    def columns(**more):
        path = write(tmp_path, {"picked_up_at": at(12), **more})
        chosen = desim.propose(path, overrides={"couriers.count": 9}).keys["claims"]["columns"]
        return chosen.get("ready"), chosen.get("observed_ready")

    assert columns(ready_at=at(10)) == (None, "ready_at")
    assert columns(estimated_ready=at(9), ready_at=at(10)) == ("estimated_ready", "ready_at")
    assert columns(ready_at=at(20)) == ("ready_at", None)  # Nobody picks up what is not ready.


def test_a_bad_outcome_costs_its_cell_and_changes_no_run(tmp_path):
    def run(delivered):
        path = write(tmp_path, {"delivered_at": delivered, "rider_id": np.arange(COUNT) % 7})
        return desim.simulate(desim.propose(path).scenario(), "hungarian")

    clean, dirty = run(at(25)), run(["soon", at(-5)[1], "", *at(40)[3:]])
    assert dirty.claims["delivered"].equals(clean.claims["delivered"])
    assert dirty.claims["observed_delivered"].isna().tolist() == [True] * 3 + [False] * (COUNT - 3)
    assert dirty.claims["observed_courier"].tolist() == [str(row % 7) for row in range(COUNT)]
    assert any("left blank in 2 rows" in note and "'soon'" in note for note in dirty.info.notes)


def test_other_columns_are_carried_into_results_and_their_repeats(tmp_path):
    rows = np.arange(COUNT)
    others = {"rain": rows / 4, "status": "ok", "zip": "007", "phone": 5550100 + rows}
    proposal = desim.propose(write(tmp_path, {"delivered_at": at(25), **others}))
    result = desim.simulate(proposal.scenario(), "greedy")
    again = desim.simulate(result.save(tmp_path / "run"), "greedy")
    assert result.claims["rain"].tolist() == others["rain"].tolist()
    assert set(result.claims["log_status"]) == {"ok"}
    assert set(result.claims["zip"]) == {"007"}
    assert "phone" not in result.claims
    pd.testing.assert_frame_equal(again.claims, result.claims)
    assert desim.audit(tmp_path / "run") == []


def test_no_day_holds_an_outcome(tmp_path):
    scenario = desim.propose(write(tmp_path, {"delivered_at": at(25), "rain": 1})).scenario()
    assert [name for name in scenario.day().claims if "observed" in name or name == "rain"] == []


def test_a_roster_needs_no_places(tmp_path):
    roster = pd.DataFrame({"rider": ["a", "b"], "start": at(0)[0], "end": at(300)[0]})
    roster.to_csv(tmp_path / "shifts.csv", index=False)
    day = desim.propose(write(tmp_path, {}), tmp_path / "shifts.csv").scenario().day()
    assert set(day.couriers["x"]) <= set(day.claims["source_x"])
    assert day.courier_ids.tolist() == ["a", "b"]
