import numpy as np
import pandas as pd
import pytest
import torch
from small import claim, courier, scenario

import desim
from desim.dispatchers.neural.transformer.batch import collate
from desim.dispatchers.neural.transformer.network import Layer
from desim.dispatchers.neural.transformer.policy import Policy, choose
from desim.dispatchers.neural.transformer.rounds import Rounds
from desim.dispatchers.neural.transformer.settings import GROUPS, Architecture
from desim.dispatchers.neural.weights import save_weights

CPU = torch.device("cpu")
POOLED = {"couriers.max_claims": 3}


def random_day(seed, claims=40, couriers=12):
    rng = np.random.default_rng(seed)

    def place():
        return tuple(rng.uniform(0, 300, 2))

    times = np.sort(rng.uniform(0, 600, claims)).round(-2)
    return (
        [claim(time, place(), place(), cancel_at=time + rng.uniform(50, 400)) for time in times],
        [courier(place(), end=rng.uniform(900, 2000), id=f"c{n}") for n in range(couriers)],
    )


def first_offer(seed, architecture):
    claims, couriers = random_day(seed)
    day = scenario([each | {"created": 0} for each in claims[:9]], couriers)
    return Rounds(desim.Simulation(day).gamble, architecture).offer


def biased(path, skip):
    """A dispatcher of random weights that leans to the fake courier, or away from it."""
    policy = Policy(Architecture(features=list(GROUPS)), CPU)
    policy.network.skip[-1].bias.data.fill_(skip)
    save_weights(policy.weights(), path / "biased.safetensors")
    return f"transformer:weights={path / 'biased.safetensors'}"


def decisions(result, until=np.inf):
    claims = result.claims
    return claims.loc[claims["assigned"] < until, ["id", "courier", "assigned"]]


def test_a_layer_with_every_edge_is_torchs_own_encoder_layer():
    ours = Layer(16, 2)
    theirs = torch.nn.TransformerEncoderLayer(16, 2, 32, dropout=0, norm_first=True)
    names = {"self_attn.in_proj_": ours.project, "self_attn.out_proj.": ours.merge}
    names |= {"norm1.": ours.norm, "norm2.": ours.feed[0]}
    names |= {"linear1.": ours.feed[1], "linear2.": ours.feed[3]}
    theirs.load_state_dict(
        {at + key: value for at, part in names.items() for key, value in part.state_dict().items()}
    )
    tokens = torch.randn(7, 16, generator=torch.Generator().manual_seed(0))
    reader, read = torch.cartesian_prod(torch.arange(7), torch.arange(7)).T
    # Ours squashes its scores a little.
    assert torch.allclose(ours(tokens, reader, read, torch.zeros(49, 2)), theirs(tokens), atol=3e-3)


@pytest.mark.parametrize(
    ("size", "coordinates"), [("tiny", "linear"), ("medium", "fourier"), ("big", "grid")]
)
def test_offers_read_together_score_as_they_do_alone(size, coordinates):
    policy = Policy(Architecture(size=size, coordinates=coordinates), CPU)
    offers = [first_offer(seed, policy.architecture) for seed in range(3)]
    for offer, logits, value in zip(offers, *policy.read(offers, False), strict=True):
        (alone,), (own_value,) = policy.read([offer], False)
        assert logits == pytest.approx(alone, abs=1e-4)
        assert value == pytest.approx(own_value, abs=1e-4)


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_of_features_counts_only_if_chosen(group):
    for chosen, counts in [([group], True), ([g for g in GROUPS if g != group], False)]:
        policy = Policy(Architecture(features=chosen), CPU)
        offer, kinds = first_offer(0, policy.architecture), policy.architecture.columns().values()
        changed = [
            array - np.float32(0.5) * (np.array(list(columns.values())) == group)
            for columns, array in zip(kinds, offer.features, strict=True)
        ]
        other = offer._replace(features=type(offer.features)(*changed))
        first, second = (policy.read([each], False)[0][0] for each in (offer, other))
        assert (first != second).any() == counts


def test_sampled_choices_have_the_chances_that_training_assumes():
    day = scenario([claim(0, place, 500) for place in (10, 20, 30)], [courier(0)])
    policy = Policy(Architecture(), CPU)
    offer = Rounds(desim.Simulation(day).gamble, policy.architecture).offer
    (logits,), rng = policy.read([offer], False)[0], np.random.default_rng(0)
    taken = np.mean([choose(offer, logits, rng).choices == 0 for _ in range(4000)], axis=0)
    takes = 1 / (1 + np.exp(logits[:, -1] - logits[:, 0]))
    assert taken == pytest.approx(takes * np.cumprod([1, *1 - takes[:-1]]), abs=0.025)


def test_every_tensor_follows_the_networks_device():
    policy = Policy(Architecture(coordinates="fourier"), meta := torch.device("meta"))
    logits, values = policy.network(collate([first_offer(0, policy.architecture)], meta))
    assert logits.device == values.device == meta


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_couriers_changes_nothing(seed, tmp_path):
    claims, couriers = random_day(seed)
    if seed % 2:  # All are equally near at first.
        couriers = [each | {"x": 0, "y": 0} for each in couriers]
    shuffled = np.random.default_rng(seed).permutation(couriers).tolist()
    name, rules = ("transformer", None) if seed < 2 else (biased(tmp_path, -2), POOLED)
    first, second = (
        decisions(desim.simulate(scenario(claims, fleet, rules), name))
        for fleet in (couriers, shuffled)
    )
    assert len(first) > 12
    pd.testing.assert_frame_equal(first, second, check_categorical=False)


@pytest.mark.parametrize("rules", [None, POOLED])
def test_the_future_and_hidden_draws_change_no_earlier_decision(rules):
    claims, couriers = random_day(5)
    early = [each for each in claims if each["created"] < 300]
    # Another patience, for those who would wait past the moment anyway.
    other = [each | {"cancel_at": 9999} if each["cancel_at"] > 300 else each for each in early]
    other += [each | {"created": 300, "cancel_at": 900} for each in random_day(6)[0]]
    latecomers = [courier(100, start=300, id=f"late{n}", speed=9) for n in range(5)]
    couriers = [each | {"speed": 1} for each in couriers]
    first, second = (
        desim.simulate(scenario(*day, rules), "transformer")
        for day in [(claims, couriers), (other, couriers + latecomers)]
    )
    assert len(decisions(first, 300)) > 5
    assert decisions(first, 300).values.tolist() == decisions(second, 300).values.tolist()
    assert decisions(first).values.tolist() != decisions(second).values.tolist()


def test_service_times_yet_to_be_drawn_change_no_decision():
    def decided(pickup_service):
        simulation = desim.Simulation(desim.load_scenario("hard-pooled", {"horizon": "10min"}))
        simulation.world.fates["pickup_service"] = pickup_service
        dispatch = desim.registry.load_dispatcher("transformer")
        while simulation.gamble:
            simulation.step(dispatch(simulation.gamble))
        return decisions(desim.result_of(simulation)).values.tolist()

    assert decided(700) == decided(5000) != []


def test_a_reloaded_policy_skips_when_every_courier_is_full(tmp_path):
    day = scenario([claim(0, 0, 500)] * 3 + [claim(10, 0, 500)], [courier()], {"horizon": "100s"})
    result = desim.simulate(day.with_overrides({"couriers.max_claims": 2}), biased(tmp_path, -1e4))
    assert result.claims["status"].tolist() == ["in_progress"] * 2 + ["waiting"] * 2


def test_the_fake_courier_is_always_there_to_choose(tmp_path):
    day = scenario([claim(0, 0, 5, cancel_at=50)], [courier()])
    assert desim.simulate(day, biased(tmp_path, 1e4)).metrics["cancelled"] == 1


def test_a_crowd_at_one_place_is_served_at_once_despite_the_few_candidates(tmp_path):
    day = scenario([claim(0, 10, 50)] * 30, [courier()] * 30)
    assert (desim.simulate(day, biased(tmp_path, -1e4)).claims["assigned"] == 0).all()


def test_a_far_claim_of_priority_is_not_pruned_away(tmp_path):
    claims = [claim(0, near, 0, priority=0) for near in range(20)] + [claim(0, 900, 0, priority=1)]
    result = desim.simulate(
        scenario(claims, [courier()], {"horizon": "5s"}), biased(tmp_path, -1e4)
    )
    assert decisions(result)["id"].tolist() == ["q20"]


@pytest.mark.parametrize(("claims", "couriers"), [([], [courier()]), ([claim(0, 0, 5)], [])])
def test_empty_days(claims, couriers):
    assert desim.simulate(scenario(claims, couriers), "transformer").metrics["delivered"] == 0


@pytest.mark.parametrize("rules", [None, POOLED])
def test_shipped_weights_serve_a_claim_unlike_any_they_saw(rules):
    day = scenario([claim(0, 5000, 5100, cancel_at=100)], [courier()], rules)
    assert desim.simulate(day, "transformer").metrics["delivered"] == 1


@pytest.mark.parametrize("name", ["hard", "hard-pooled"])
def test_the_shipped_weights_beat_hungarian(name):
    ours, theirs = (
        desim.simulate(name, each, seed=0).metrics for each in ("transformer", "hungarian")
    )
    assert ours["completion_rate"] > theirs["completion_rate"]
    assert ours["click_to_delivery_s"] < theirs["click_to_delivery_s"] * 1.05
