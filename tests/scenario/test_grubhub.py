import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import desim

FILES = {
    "instance_parameters.txt": "meters_per_minute\t"
    "pickup service minutes\tdropoff service minutes\t"
    "target click-to-door\tmaximum click-to-door\tpay per order\tguaranteed pay per hour\n"
    "100\t4\t6\t20\t90\t10\t15\n",
    "restaurants.txt": "restaurant\tx\ty\nr1\t250\t0\n",
    "orders.txt": "order\tx\ty\tplacement_time\trestaurant\tready_time\n"
    "o1\t650\t0\t1\tr1\t2\no2\t250\t101\t30\tr1\t50\n",
    "couriers.txt": "courier\tx\ty\ton_time\toff_time\nc1\t0\t0\t0\t120\n",
}


def instance(folder, files):
    for name, text in (FILES | files).items():
        (folder / name).write_text(text)
    return folder


def test_the_benchmarks_timing(tmp_path):
    result = desim.simulate(instance(tmp_path, {}), "greedy")
    assert (result.claims["picked_up"] / 60).tolist() == [1 + 3 + 2, 50]
    assert (result.claims["delivered"] / 60).tolist() == [6 + 2 + 4 + 3, 50 + 2 + 2 + 3]
    assert result.metrics["late_share"] == 0.5
    assert result.metrics["cost"] == 30


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("orders.txt", "r1\t50", "r9\t50", "restaurant 'r9'"),
        ("orders.txt", "650", "far", "row 2: x 'far' is not a number"),
        ("orders.txt", "o2", "o1", "row 3: order 'o1' .*duplicate"),
        ("couriers.txt", "on_time", "begin", "'on_time' is missing"),
        ("instance_parameters.txt", "100", "-1", "speed"),
    ],
)
def test_a_fault_is_named(tmp_path, name, old, new, message):
    with pytest.raises(desim.InputError, match=message):
        desim.load_scenario(instance(tmp_path, {name: FILES[name].replace(old, new)}))


@settings(
    max_examples=80,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from(list(FILES)),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text('\t\n"-e.019r ', max_size=5),
)
def test_any_damage_gives_a_run_or_a_clear_error(tmp_path, name, where, length, text):
    at = int(where * len(FILES[name]))
    folder = instance(tmp_path, {name: FILES[name][:at] + text + FILES[name][at + length :]})
    with contextlib.suppress(desim.InputError):
        day = desim.load_scenario(folder, {"horizon": "3h"})
        assert desim.simulate(day, "greedy").metrics["claims"] <= 3
