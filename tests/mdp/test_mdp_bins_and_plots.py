import io

import numpy as np
import pytest

from desim.errors import InputError
from desim.mdp import Bins, Experience, StateSpace, grid_world, plots, value_iteration

SPACE = StateSpace(
    zone=Bins(["racks", "packing"]),
    battery=Bins(["critical", "low", "high"], edges=[0.1, 0.5]),
    minutes=Bins(edges=[5, 10]),
)


def test_values_and_labels_name_the_same_state():
    state = SPACE.index(zone="packing", battery=0.1, minutes=12)
    assert state == SPACE.index(zone=1, battery="low", minutes="≥10") == 9 + 3 + 2
    assert SPACE.describe(state) == {"zone": "packing", "battery": "low", "minutes": "≥10"}
    assert SPACE.index(zone=["packing", "racks"], battery=[0, 1], minutes=0).tolist() == [9, 6]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SPACE.index(zone="rack", battery=0, minutes=0), "Did you mean 'racks'"),
        (lambda: SPACE.index(zone=2, battery=0, minutes=0), "whole number below 2"),
        (lambda: SPACE.index(zone=0, battery=np.nan, minutes=0), "battery is NaN"),
        (lambda: SPACE.index(zone=0, batery=0, minutes=0), "Did you mean 'battery'"),
        (lambda: SPACE.index(zone=0, battery=0), "a value for 'minutes'"),
        (lambda: Bins(edges=[2, 1]), "finite and rise"),
        (lambda: Bins(["a", "b"], edges=[1, 2]), "need 3 different labels"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_maps_fix_or_summarise_the_other_names():
    values = np.arange(18.0)
    fixed = plots.plot_value_map(SPACE, values, "battery", "zone", minutes=99)
    assert fixed.images[0].get_array().tolist() == [[2, 11], [5, 14], [8, 17]]
    averaged = plots.plot_value_map(SPACE, values, "battery", "zone")
    assert averaged.images[0].get_array().tolist() == [[1, 10], [4, 13], [7, 16]]
    policy = np.array([1, 1, 0] * 5 + [-1] * 3)
    chosen = plots.plot_policy_map(SPACE, policy, ["carry", "$\\charge$"], "zone", "battery")
    assert chosen.images[0].get_array().tolist() == [[1, 1, 1], [1, 1, None]]
    chosen.figure.savefig(io.BytesIO())


def test_diagnostics_draw_their_data():
    solution = value_iteration(grid_world(), 0.9)
    changes, actions = plots.plot_convergence(solution).figure.axes
    assert changes.lines[0].get_ydata() == pytest.approx(solution.value_changes)
    assert actions.lines[0].get_ydata()[[0, -1]].tolist() == [15, 0]
    terms = plots.plot_reward_terms(Experience([0, 0], 0, {"waiting": -2, "_done": [0, 1]}, 0))
    assert [line.get_ydata()[-1] for line in terms.lines] == [-4, 1]
    assert [text.get_text() for text in terms.get_legend().texts] == ["waiting", "_done"]
    unlike = plots.plot_gamma_sensitivity(grid_world(), [0.9, 0]).lines[0].get_ydata()
    assert unlike[0] > unlike[1] == 0
    spread = plots.plot_seed_spread({"solved": [1, 2, 3, 4, 5]})
    assert spread.collections[0].get_offsets()[:, 1].tolist() == [1, 2, 3, 4, 5]
