"""The `transformer` dispatcher."""

from typing import TYPE_CHECKING

from desim.gamble import Assignment, Gamble

from .rounds import Rounds
from .settings import POLICY

if TYPE_CHECKING:
    from .policy import Policy


class Transformer:
    """Each claim, oldest first, takes the near courier that a network likes best, or waits.

    `weights` is a file or folder from `desim train`. The default is the shipped weights: those
    trained on `hard` or, if couriers may hold several claims, on `hard-pooled`.
    """

    def __init__(self, weights: str | None = None, device: str = "cpu") -> None:
        from ..devices import find_device

        self._device = find_device(device)
        self._given = None if weights is None else self._load(str(weights))
        self._shipped: dict[str, Policy] = {}

    def __call__(self, gamble: Gamble) -> Assignment:
        from .policy import choose

        if not gamble.claims:
            return Assignment()
        policy = self._given or self._shipped_for(gamble)
        rounds = Rounds(gamble, policy.architecture)
        while offer := rounds.offer:
            (logits,), _ = policy.read([offer], decisive=True)
            rounds.answer(choose(offer, logits))
        return rounds.deliberation.assignment

    def _shipped_for(self, gamble: Gamble) -> "Policy":
        from ..weights import SHIPPED

        pooled = gamble.rules.insert and (gamble.fleet.max_claims > 1).any()
        name = f"{POLICY}-pooled" if pooled else POLICY
        if name not in self._shipped:
            self._shipped[name] = self._load(str(SHIPPED / f"{name}.safetensors"))
        return self._shipped[name]

    def _load(self, source: str) -> "Policy":
        from ..weights import load_weights
        from .policy import Policy

        return Policy.from_weights(load_weights(source, POLICY), self._device)
