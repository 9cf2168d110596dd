"""A network put to work: its choices, and its weights."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import torch

from desim.learning.deliberation import Offer
from desim.scenario.parsing import checked
from desim.training.arrays import Arrays

from ..devices import one_thread, seeded
from ..weights import Weights
from .batch import collate
from .network import Network
from .rounds import Turns, take_turns
from .settings import POLICY, Architecture


class Policy:
    def __init__(self, architecture: Architecture, device: torch.device, seed: int = 0) -> None:
        self.architecture, self.device = architecture, device
        with seeded(seed):
            self.network = Network(architecture).to(device)

    @classmethod
    def from_weights(cls, weights: Weights, device: torch.device) -> Self:
        policy = cls(checked(Architecture, weights.settings), device)
        weights.check_features(policy.architecture.column_names())
        weights.check_shapes(policy.network.state_dict())
        policy.load(weights.arrays)
        return policy

    def load(self, arrays: Arrays) -> None:
        self.network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def weights(self) -> Weights:
        state = self.network.state_dict()
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}
        architecture = self.architecture
        return Weights(POLICY, arrays, architecture.column_names(), architecture.model_dump())

    def read(
        self, offers: Sequence[Offer], decisive: bool, by_claim: bool = False
    ) -> tuple[list[np.ndarray], list[Any]]:
        """Each offer's logits, and its value or those of its claims."""
        with torch.inference_mode(), one_thread():
            logits, values = self.network(collate(offers, self.device), decisive, by_claim)
        table, worth = logits.cpu().numpy(), values.cpu().numpy()
        ends = accumulate((len(offer.claims) for offer in offers), initial=0)
        rows = [slice(*part) for part in pairwise(ends)]
        parts = [table[part] for part in rows]
        return parts, [worth[part] for part in rows] if by_claim else worth.tolist()


def choose(offer: Offer, logits: np.ndarray, rng: np.random.Generator | None = None) -> Turns:
    """The likeliest choices or, with `rng`, a sample of them."""
    noise = np.zeros(1) if rng is None else rng.gumbel(size=logits.shape)
    return take_turns(offer.slots, len(offer.couriers), logits + noise)
