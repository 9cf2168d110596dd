"""A network put to work: its choices, and its weights."""

from collections.abc import Sequence
from typing import Self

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
from .settings import FEATURE_NAMES, POLICY, Architecture


class Policy:
    def __init__(self, architecture: Architecture, device: torch.device, seed: int = 0) -> None:
        self.architecture, self.device = architecture, device
        with seeded(seed):
            self.network = Network(architecture).to(device)

    @classmethod
    def from_weights(cls, weights: Weights, device: torch.device) -> Self:
        weights.check_features(FEATURE_NAMES)
        policy = cls(checked(Architecture, weights.settings), device)
        weights.check_shapes(policy.network.state_dict())
        policy.load(weights.arrays)
        return policy

    def load(self, arrays: Arrays) -> None:
        self.network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def weights(self) -> Weights:
        state = self.network.state_dict()
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}
        return Weights(POLICY, arrays, FEATURE_NAMES, self.architecture.model_dump())

    def read(self, offers: Sequence[Offer], decisive: bool) -> tuple[list[np.ndarray], np.ndarray]:
        """Each offer's logits, and the values."""
        with torch.inference_mode(), one_thread():
            logits, values = self.network(collate(offers, self.device), decisive)
        table, ends = logits.cpu().numpy(), np.cumsum([len(offer.claims) for offer in offers])
        parts = [
            table[end - len(offer.claims) : end] for offer, end in zip(offers, ends, strict=True)
        ]
        return parts, values.cpu().numpy()


def choose(offer: Offer, logits: np.ndarray, rng: np.random.Generator | None = None) -> Turns:
    """The likeliest choices or, with `rng`, a sample of them."""
    noise = np.zeros(1) if rng is None else rng.gumbel(size=logits.shape)
    return take_turns(offer.slots, len(offer.couriers), logits + noise)
