"""Offers as one graph of tokens, without padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from desim.learning.candidates import NOBODY
from desim.learning.deliberation import Offer
from desim.learning.features import FEATURES, Features

_CLAIMS_HELD = list(FEATURES["courier"]).index("claims")


class View(NamedTuple):
    """The part of an offer that the network reads."""

    slots: np.ndarray
    features: Features


class Batch(NamedTuple):
    """Tokens are numbered: all claims, all couriers, each offer's fake courier, each value."""

    candidates: int
    longest_queue: int
    claims: Tensor
    couriers: Tensor
    pairs: Tensor
    gambles: Tensor
    is_order: Tensor
    offer_of_claim: Tensor
    # Token `reader[e]` attends to token `read[e]`. The pairs come first, once each way.
    reader: Tensor
    read: Tensor
    cells: Tensor  # of the pairs, in a table of claims by candidates
    # Likewise in a table with a row for each courier: staying as they are, then their claims,
    # the last to choose first.
    queue_cells: Tensor


def collate(offers: Sequence[Offer | View], device: torch.device) -> Batch:
    claims, couriers, pairs, gambles = zip(*(offer.features for offer in offers), strict=True)
    count, each = len(offers), np.arange(len(offers))
    claim_counts, courier_counts = (np.array([*map(len, rows)]) for rows in (claims, couriers))
    offer_of_claim, offer_of_courier = each.repeat(claim_counts), each.repeat(courier_counts)
    first_courier = len(offer_of_claim) + courier_counts.cumsum() - courier_counts
    fake = each + len(offer_of_claim) + len(offer_of_courier)
    value = fake + count

    slots = np.concatenate([offer.slots for offer in offers])
    cells = np.flatnonzero(slots != NOBODY)
    pair_claim = cells // slots.shape[1]
    pair_courier = slots.ravel()[cells] + first_courier[offer_of_claim[pair_claim]]
    tokens = np.arange(value[-1] + 1)
    members = tokens[:-count]
    their_value = value[np.concatenate([offer_of_claim, offer_of_courier, each])]
    reader = [pair_claim, pair_courier, tokens, members, their_value]
    read = [pair_courier, pair_claim, tokens, their_value, members]

    longest_queue, queue_cells = _queues(pair_courier - len(offer_of_claim))
    all_couriers = np.concatenate(couriers)
    arrays = (
        np.concatenate(claims),
        all_couriers,
        np.concatenate(pairs).reshape(slots.size, -1)[cells],
        np.array(gambles),
        all_couriers[:, _CLAIMS_HELD, None] > 0,
        offer_of_claim,
        np.concatenate(reader),
        np.concatenate(read),
        cells,
        queue_cells,
    )
    tensors = (torch.from_numpy(array).to(device) for array in arrays)
    return Batch(slots.shape[1], longest_queue, *tensors)


def _queues(courier_of_pair: np.ndarray) -> tuple[int, np.ndarray]:
    order, lengths = courier_of_pair.argsort(kind="stable"), np.bincount(courier_of_pair)
    couriers, longest, cells = courier_of_pair[order], int(lengths.max()), np.empty_like(order)
    cells[order] = couriers * (longest + 1) + lengths.cumsum()[couriers] - np.arange(len(order))
    return longest, cells
