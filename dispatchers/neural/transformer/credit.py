"""What every choice of every claim was worth, once its day is over. The unit is a served claim.

Taking a courier earns the claim, less customers' waiting, the courier's time at its scarcity, and
what a later claim of the same offer would have gained by that courier. Waiting earns whatever the
claim went on to get. A claim so answers for its own choice, and not for the luck of all others.
"""

from typing import NamedTuple

import numpy as np

from desim.compiled import inline, kernel
from desim.learning.candidates import NOBODY
from desim.learning.features import FEATURES, LIMIT
from desim.learning.prospects import PROSPECTS
from desim.model import CANCELLED, LOST, record

from .batch import View
from .options import Options
from .rollout import Play
from .scarcity import Events, scarcity_at

_PRIORITY = 1.0  # what a claim of priority is worth on top
_WHILE_IDLE = 2.0  # likewise any claim, while the whole fleet is spare: no trip is then too far
_FORGIVEN = 1.0  # jobs of a lost claim's waiting, which no delivery time will show
_TRACE_HALF_LIFE = 0.5  # jobs
_MOST_ADVANTAGE = 3.0
_LEAST_CHANCE = 0.1  # A rarer choice's surprise is weighted as if it had this chance.

_TURN = record(
    claim="i8",
    offer="i8",
    choice="i8",
    time="f8",
    wanted="f8",  # from when waiting costs
    job="f8",
    guess="f8",  # the network's, of what waiting is worth
    ending="f8",  # what followed if this was the claim's last turn; for a courier, the surprise
)


class Lesson(NamedTuple):
    offer: View
    legal: np.ndarray
    advantages: np.ndarray  # of each choice
    waiting_earned: np.ndarray  # NaN for the claims that did not wait


def lessons_of(play: Play, options: Options, sampled: bool) -> list[Lesson]:
    """`sampled` tells whether the day's choices were drawn, or were the likeliest."""
    if not (decisions := play.decisions):
        return []
    offers, sizes = [each.offer for each in decisions], [len(each.logits) for each in decisions]
    legal, choices = map(np.concatenate, zip(*(each.turns for each in decisions), strict=True))
    claims, pairs = (
        _columns(kind, [getattr(offer.features, f"{kind}s") for offer in offers])
        for kind in ("claim", "pair")
    )
    turns = np.zeros(len(choices), _TURN)
    turns["claim"], turns["choice"] = np.concatenate([each.claims for each in offers]), choices
    turns["offer"] = np.arange(len(offers)).repeat(sizes)
    turns["time"], turns["job"] = np.repeat([(e.time, e.job) for e in decisions], sizes, 0).T
    turns["wanted"] = turns["time"] + claims["until_wanted"] * turns["job"]
    turns["guess"] = np.concatenate([each.value for each in decisions])
    earned = _earned_by_taking(play, turns, claims, pairs, options)
    expected = np.concatenate([offer.pairs["picked_up"] for offer in offers])
    turns["ending"] = _endings(play, turns, _chosen(expected, turns), earned, options.waiting)

    chances = np.eye(legal.shape[1])[choices]
    if sampled:
        logits = np.where(legal, np.concatenate([each.logits for each in decisions]), -np.inf)
        chances = np.exp(logits - logits.max(1, keepdims=True), dtype=float)
        chances /= chances.sum(1, keepdims=True)
    slots = np.concatenate([offer.slots for offer in offers])
    tables = slots, legal, chances, earned
    advantages, waiting_earned = _credit(
        turns, tables, int(turns["claim"].max()) + 1, options.waiting, sampled
    )
    # A day of long queues has high stakes, and must not drown out the others.
    stakes = np.abs(advantages[np.arange(len(turns)), choices]).sum() / len({*turns["claim"]})
    credit = (
        advantages.clip(-_MOST_ADVANTAGE, _MOST_ADVANTAGE) / max(1.0, float(stakes)),
        waiting_earned,
    )
    parts = (np.split(table, np.cumsum(sizes)[:-1]) for table in (legal, *credit))
    views = [View(offer.slots, offer.features) for offer in offers]
    return [Lesson(*each) for each in zip(views, *parts, strict=True)]


def _columns(kind: str, tables: list[np.ndarray]) -> dict[str, np.ndarray]:
    names = [*FEATURES[kind], *PROSPECTS[kind]]
    return dict(zip(names, np.moveaxis(np.concatenate(tables), -1, 0), strict=True))


def _chosen(by_candidate: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """0 for the claims that waited."""
    return np.where(turns["choice"] >= 0, by_candidate[np.arange(len(turns)), turns["choice"]], 0)


def _earned_by_taking(
    play: Play,
    turns: np.ndarray,
    claims: dict[str, np.ndarray],
    pairs: dict[str, np.ndarray],
    options: Options,
) -> np.ndarray:
    fates = play.episode.simulation.world.fates
    lateness = np.minimum(pairs["lateness"], np.maximum(pairs["excess"], 0))
    waiting = options.waiting * (pairs["excess"] + pairs["delay"] + lateness)
    effort = pairs["added_time"] * pairs["pace"]  # A slow courier would get less done.

    waited = options.waiting * np.maximum(-claims["until_wanted"], 0)
    taken = turns["time"], _chosen(effort, turns), waited + _chosen(waiting, turns)
    lost = fates["cancelled"][(fates["status"] == CANCELLED) & (fates["reason"] != LOST)]
    events = Events(np.array(play.ticks), np.column_stack(taken)[turns["choice"] >= 0], lost)
    price, usual, spare = scarcity_at(turns["time"], float(np.median(turns["job"])), events)

    price = options.scarcity * price
    worth = 1 + _PRIORITY * claims["has_priority"] + _WHILE_IDLE * spare**2
    worth += price * options.fairness * (claims["own_job"] - 1)
    return worth[:, None] - waiting - (price / usual)[:, None] * effort


def _endings(
    play: Play, turns: np.ndarray, expected_pickup: np.ndarray, earned: np.ndarray, waiting: float
) -> np.ndarray:
    fates, job = play.episode.simulation.world.fates[turns["claim"]], turns["job"]
    cancelled = fates["status"] == CANCELLED
    before, until_lost = (
        np.clip((time - turns["wanted"]) / job, 0, 2 * LIMIT)
        for time in (turns["time"], fates["cancelled"])
    )
    lost = waiting * (np.minimum(until_lost, _FORGIVEN) + before - until_lost)
    # Beyond a horizon the day would have gone on.
    left = turns["guess"] if play.episode.truncated else -waiting * LIMIT
    slower = np.clip(np.nan_to_num((fates["picked_up"] - expected_pickup) / job), -1, 1)
    surprise = np.where(cancelled, -np.maximum(_chosen(earned, turns), 0), -waiting * slower)
    return np.where(turns["choice"] >= 0, surprise, np.where(cancelled, lost, left))


@kernel
def _credit(
    turns: np.ndarray, tables: tuple[np.ndarray, ...], claims: int, waiting: float, sampled: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Backwards through the day: each choice's advantage, and what waiting earned."""
    slots, legal, chances, earned = tables
    advantages, waiting_earned = np.zeros(legal.shape, np.float32), np.empty(len(turns), np.float32)
    next_turn = np.full(claims, -1, np.int64)
    expected, got = np.empty(len(turns)), np.empty(len(turns))
    bids, worth = np.zeros(slots.max() + 1), np.zeros(legal.shape[1])
    for row in range(len(turns) - 1, -1, -1):
        turn = turns[row]
        if row + 1 < len(turns) and turns[row + 1].offer != turn.offer:
            bids[:] = 0
        for slot in range(slots.shape[1]):
            worth[slot] = earned[row, slot] - bids[slots[row, slot]] if legal[row, slot] else 0.0
        worth[-1] = turn.guess
        _bid(bids, slots[row], legal[row], earned[row], worth)
        expected[row], waits = (chances[row] * worth).sum(), turn.choice < 0

        got[row] = turn.ending if waits else worth[turn.choice] + turn.ending
        following = next_turn[turn.claim]
        if following >= 0:  # It waited, or its courier refused.
            time = turns[following].time
            trace = 0.5 ** ((time - turn.time) / (_TRACE_HALF_LIFE * turn.job))
            waited = min(max(0.0, time - max(turn.time, turn.wanted)) / turn.job, LIMIT)
            got[row] = trace * got[following] + (1 - trace) * expected[following] - waiting * waited
        next_turn[turn.claim], waiting_earned[row] = row, got[row] if waits else np.nan

        if sampled:  # Over many draws, this cancels any error of the guess.
            chance = max(chances[row, turn.choice], _LEAST_CHANCE)
            worth[turn.choice] += (got[row] - worth[turn.choice]) / chance
        else:  # A guess that nothing put to the test must not tempt it to wait.
            worth[-1] = got[row] if waits else worth[turn.choice]
        for slot in range(len(worth)):
            advantages[row, slot] = (worth[slot] - expected[row]) * legal[row, slot]
    return advantages, waiting_earned


@inline
def _bid(
    bids: np.ndarray, slots: np.ndarray, legal: np.ndarray, earned: np.ndarray, worth: np.ndarray
) -> None:
    """Raise each candidate's bid to what this claim gains by them over its next best choice."""
    for slot in range(len(slots)):
        if slots[slot] != NOBODY:
            otherwise = worth[-1]
            for other in range(len(slots)):
                if legal[other] and other != slot:
                    otherwise = max(otherwise, worth[other])
            bids[slots[slot]] = max(bids[slots[slot]], earned[slot] - otherwise)
