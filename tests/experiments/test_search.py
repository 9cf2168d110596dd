import math
from itertools import product

import numpy as np
import pytest

import desim
from desim.experiments.runs.runner import Runner
from desim.experiments.search.evolution import minimise
from desim.experiments.search.run import search
from desim.experiments.search.space import Choice, Span, parse_ranges, space_of
from desim.experiments.variants import Variants


def tried(loss, space, trials, seed=0):
    points = []

    def losses_of(batch):
        points.extend(batch)
        return [loss(**point) for point in batch]

    minimise(losses_of, space, trials, seed)
    assert len({repr(point) for point in points}) == len(points) <= trials
    return points


def test_it_nears_a_fine_grids_best_with_a_fifth_of_its_points():
    def loss(a, b, kind):
        return 10 + (a - 3.3) ** 2 + 0.4 * (a - 3.3) * (b - 12) + 0.1 * (b - 12) ** 2 + len(kind)

    kinds = ["long", "s", "longer"]
    space = {"a": Span(0, 5), "b": Span(5, 25, whole=True), "kind": Choice(kinds)}
    grid = list(product(np.linspace(0, 5, 11), range(5, 26, 2), kinds))
    best = min(loss(*point) for point in grid)
    found = [min(loss(**p) for p in tried(loss, space, len(grid) // 5, s)) for s in range(10)]
    assert sum(each <= 1.01 * best for each in found) >= 9


@pytest.mark.parametrize(
    "space",
    [
        {"a": Span(1, 30, whole=True)},
        {"a": Choice("xyz"), "b": Choice([1, 2, 4], ordered=True)},
    ],
)
def test_a_small_space_is_tried_whole(space):
    assert len(tried(lambda **_: 0, space, 40)) == math.prod(v.count for v in space.values())


@pytest.mark.parametrize("space", [{"a": Span(0, 1)}, dict.fromkeys("abc", Choice("wxyz"))])
def test_one_key_and_choices_alone_use_every_trial(space):
    assert len(tried(lambda a, **_: a, space, 40)) == 40


def test_ranges_as_they_are_typed(town):
    texts = ["couriers.count=2..9", "claims.scale=1..3", "dispatch_interval=10s..2min"]
    texts += ["rules.move=true,false", "dispatcher.completion=1..5", "couriers.max_claims=4,1,2"]
    assert list(space_of(parse_ranges(texts), Variants(town).setup).values()) == [
        Span(2, 9, whole=True),
        Span(1, 3),
        Span(10, 120, "s"),
        Choice([True, False]),
        Span(1, 5),
        Choice([1, 2, 4], ordered=True),
    ]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"couriers.count": "9..2"}, "a range rises"),
        ({"dispatch_interval": "1s..2km"}, "units of one kind"),
        ({"dispatch_interval": (0, 30)}, "has no unit"),
        ({"couriers.count": [3]}, "two or more"),
        ({"couriers.cont": (1, 3)}, "Did you mean 'count'"),
        ({"dispatcher.hungarian.scale": "1km..2km"}, "would have no effect"),
        ({"dispatcher": ["greedy", "mine.py:Mine"]}, "never names code"),
    ],
)
def test_a_bad_range_is_refused(town, vary, message):
    with pytest.raises(desim.DesimError, match=message):
        space_of(vary, Variants(town).setup)


def test_a_search_runs_what_its_points_say_and_resumes(town):
    vary = {"dispatcher": ["greedy", "hungarian"], "dispatcher.hungarian.scale": "1km..50km"}
    vary["couriers.count"] = "2..8"

    def searched():
        setup_at = Variants(town).setup
        with Runner(workers=1) as runner:
            space = space_of(vary, setup_at)
            found = search(runner, setup_at, space, [4], lambda runs: -runs[0]["delivered"], 12)
        return found, runner

    trials, _ = searched()
    for point, runs, *_ in trials:
        name, scale, count = point.values()
        dispatcher = f"hungarian:scale={scale}" if name == "hungarian" else name
        day = town.with_overrides({"couriers.count": count})
        assert runs == [desim.simulate(day, dispatcher, 4).metrics]
    again, runner = searched()
    assert (again, runner.reused) == (trials, 12)
