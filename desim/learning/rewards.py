"""The sparse, additive and densified rewards, and penalties beside any of them."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ..errors import InputError, suggestion
from ..settings import Section
from .deliberation import EXPECTED
from .ledger import COUNTED

STATISTICS = (*COUNTED, *EXPECTED)
_USUAL_TERMS = {"assigned": 1.0, "effort": -0.4, "detour": -1.2, "delay": -0.1}


def _known(terms: dict[str, float]) -> dict[str, float]:
    for name in terms.keys() - set(STATISTICS):
        raise InputError(f"there is no statistic '{name}'. {suggestion(name, STATISTICS)}")
    return terms


class RewardSettings(Section):
    reward: Literal["additive", "densified", "sparse"] = "additive"
    # Additive: the weight of each statistic.
    terms: Annotated[dict[str, float], AfterValidator(_known)] = _USUAL_TERMS
    # Densified and sparse: the claims that count, as a share of those created.
    ratio: Literal["delivered", "assigned"] = "delivered"
    every: Annotated[int, Field(ge=1)] = 20  # ticks between sparse rewards
    # What one unit of a statistic costs, under any reward.
    penalties: Annotated[dict[str, Annotated[float, Field(ge=0)]], AfterValidator(_known)] = {}  # noqa: RUF012


class RunningRatio:
    """A ratio of running sums, paid out in steps that add up to it."""

    def __init__(self) -> None:
        self._top = self._bottom = self._paid = 0.0

    def add(self, top: float, bottom: float) -> float:
        self._top, self._bottom = self._top + top, self._bottom + bottom
        before, self._paid = self._paid, self._top / self._bottom if self._bottom else 0.0
        return self._paid - before


class Reward:
    """One episode's reward."""

    def __init__(self, settings: RewardSettings) -> None:
        self._settings, self._ratio = settings, RunningRatio()
        self._ticks, self._counted, self._created = 0, 0.0, 0.0

    def terms(self, statistics: Mapping[str, float], last: bool) -> dict[str, float]:
        """The parts of the reward for one tick's statistics."""
        settings = self._settings
        counted, created = statistics[settings.ratio], statistics["created"]
        if settings.reward == "additive":
            terms = {name: weight * statistics[name] for name, weight in settings.terms.items()}
        elif settings.reward == "densified":
            terms = {"densified": self._ratio.add(counted, created)}
        else:
            terms = {"sparse": self._windowed(counted, created, last)}
        for name, cost in settings.penalties.items():
            terms[f"{name}_penalty"] = -cost * statistics[name]
        return terms

    def _windowed(self, counted: float, created: float, last: bool) -> float:
        self._ticks += 1
        self._counted, self._created = self._counted + counted, self._created + created
        if self._ticks % self._settings.every and not last:
            return 0.0
        ratio = self._counted / self._created if self._created else 0.0
        self._counted = self._created = 0.0
        return ratio
