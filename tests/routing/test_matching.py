"""Matching against SciPy and brute force, and pruning against no pruning."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from small import claim, courier, scenario

import desim
from desim.routing.matching import Candidates, match_candidates, match_scores

SEEDS = st.integers(0, 10**6)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(SEEDS, st.integers(1, 30), st.integers(1, 30), st.floats(0.05, 1), st.booleans())
def test_sparse_matching_is_optimal(seed, rows, columns, density, ties):
    rng = np.random.default_rng(seed)
    gains = rng.integers(1, 4, (rows, columns)) if ties else rng.normal(0.5, 1, (rows, columns))
    gains = gains * (rng.random((rows, columns)) < density) * 1.0
    sparse = csr_array(gains)
    parts = sparse.indptr.astype(np.int64), sparse.indices.astype(np.int64), sparse.data
    chosen, profit = match_candidates(Candidates(*parts), columns)
    pairs = chosen[chosen >= 0]

    best = np.maximum(gains, 0)[linear_sum_assignment(np.maximum(gains, 0), maximize=True)].sum()
    assert len(set(sparse.indices[pairs])) == len(pairs)
    assert sparse.data[pairs].sum() == pytest.approx(best)
    assert (profit >= -1e-12).all()


@settings(max_examples=100, derandomize=True, deadline=None)
@given(SEEDS, st.integers(1, 4), st.integers(1, 4))
def test_scores_give_the_most_pairs_and_then_the_best(seed, rows, columns):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((rows, columns)) < 0.5, -np.inf, rng.normal(size=(rows, columns)))
    padded = np.pad(scores, (0, 4), constant_values=-np.inf)[:4, :4]
    orders = (padded[range(4), order] for order in permutations(range(4)))
    most, best = max((np.isfinite(made).sum(), made[np.isfinite(made)].sum()) for made in orders)
    made = scores[match_scores(scores)]
    assert (len(made), made.sum()) == pytest.approx((most, best))
    assert (scores[match_scores(scores, minimum=0.2)] > 0.2).all()


@pytest.mark.parametrize("seed", range(12))
def test_hungarian_is_exact_although_it_prunes(seed):
    rng = np.random.default_rng(seed)
    claim_count, courier_count = rng.choice([3, 60, 150, 160], 2)
    # Claims crowd in one corner, where near couriers soon run out; some may take no heavy parcel.
    sources = rng.exponential(rng.choice([50, 2000]), (claim_count, 2))
    places = rng.uniform(0, 5000, (courier_count, 2))
    heavy, walks = rng.random(claim_count) < 0.4, rng.random(courier_count) < 0.7
    claims = [
        claim(0, tuple(at), 0, weight=1 + 9 * big) for at, big in zip(sources, heavy, strict=True)
    ]
    couriers = [
        courier(tuple(at), type="walker" if walker else "car")
        for at, walker in zip(places, walks, strict=True)
    ]
    overrides = {"horizon": "5s", "couriers.types": {"walker": {"max_weight": 5}, "car": {}}}
    result = desim.simulate(scenario(claims, couriers, overrides), "hungarian:scale=3km")

    weights = np.exp(-np.linalg.norm(sources[:, None] - places, axis=2) / 3000)
    weights[np.ix_(heavy, walks)] = 0
    best = weights[linear_sum_assignment(weights, maximize=True)].sum()
    assert np.exp(-result.claims["arrival_distance"] / 3000).sum() == pytest.approx(best)


def test_far_couriers_do_not_all_tie_or_vanish():
    day = scenario([claim(0, 0, 1)], [courier(9e5), courier(8e5)], {"horizon": "5s"})
    assert desim.simulate(day, "hungarian").claims["courier"].tolist() == ["c1"]
    assert desim.simulate(day, "hungarian:scale=1m").metrics["in_progress"] == 1
