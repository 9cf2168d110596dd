"""A simulation that pays rewards as it is stepped."""

from collections import defaultdict

from ..scenario.scenario import Scenario
from ..simulation import Simulation
from .deliberation import Deliberation
from .ledger import Ledger
from .rewards import Reward, RewardSettings


class Episode:
    def __init__(self, scenario: Scenario, day: int, reward: RewardSettings, name: str) -> None:
        self.simulation = Simulation(scenario, day, name)
        self.now = self.simulation.gamble.now if self.simulation.gamble else 0.0
        self._ledger, self._reward = Ledger(self.simulation), Reward(reward)
        self._unpaid: dict[str, float] = defaultdict(float)

    def advance(self, deliberation: Deliberation) -> None:
        """Answer the present gamble, and run on to the next."""
        simulation = self.simulation
        gamble = simulation.step(deliberation.assignment)
        self.now = gamble.now if gamble else simulation.day.horizon or self.now
        statistics = self._ledger.take_stock() | deliberation.expected
        for name, amount in self._reward.terms(statistics, gamble is None).items():
            self._unpaid[name] += amount

    def collect(self) -> dict[str, float]:
        """The reward since the last collection, by term."""
        terms, self._unpaid = dict(self._unpaid), defaultdict(float)
        return terms

    @property
    def truncated(self) -> bool:
        """Whether it was ended by the horizon, beyond which the day would have gone on."""
        return self.simulation.over and self.simulation.day.horizon is not None
