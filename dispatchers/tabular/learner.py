"""What both tables hand to the training loop: rounds that simulate, solve and try out."""

import json
import math
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from desim.errors import InputError
from desim.formats import Stated, UnusableFile
from desim.learning.days import training_days
from desim.mdp import Counts, Experience
from desim.plots.style import new_figure, save_figure
from desim.results.metrics import Metrics
from desim.scenario.parsing import checked
from desim.training import Job
from desim.training.arrays import Arrays
from desim.training.checkpoint import CHECKPOINT, FORMAT, Row, Standing, save_checkpoint
from desim.training.learner import Days, Learner, TrainingSettings

from .tables import TABLE_FILE, Across, Table
from .trials import Merit, Trials

# The weight that earlier rounds' counts keep, as they came from other policies.
_MEMORY = 0.7
_FIRST_CHECKPOINT = "checkpoint.npz"  # as desim 0.1 kept it

Plots = dict[str, Callable[[Any], Any]]  # by file name, what draws on an Axes
Count = Annotated[int, Field(ge=1, le=10_000)]


class Options(TrainingSettings):
    rounds: Count = 3
    days: Count = 10  # in each round
    check_days: Days | None = None  # both `validation_days` and `test_days`
    caution: float = Field(2.0, ge=0)  # standard errors by which a change must win
    gamma: float = Field(gt=0, lt=1)  # the discount over a minute
    zones: Across  # along each side

    @model_validator(mode="after")
    def _in_the_loops_terms(self) -> "Options":
        given = self.model_fields_set
        terms = {"iterations": self.rounds}  # also under a time budget
        if self.check_days:
            terms |= dict.fromkeys(("validation_days", "test_days"), self.check_days)
        vars(self).update({name: value for name, value in terms.items() if name not in given})
        given.update(terms)
        return self

    def recipe(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"zones", "period"})


Kind = TypeVar("Kind", bound=Options)


def read_options(kind: type[Kind], job: Job, given: dict[str, Any]) -> Kind:
    if job.device != "cpu":
        raise InputError("Tables are learned on the CPU. Leave out --device.")
    try:
        return checked(kind, given)
    except InputError as error:
        raise InputError(f"--option {error}") from None


class TableLearner(Learner):
    """Its policies are tables, which the loop holds as the bytes of their JSON."""

    step = "round"
    files = (TABLE_FILE, "final.json")
    dispatcher: type

    def __init__(self, job: Job, options: Options, first: Table, shape: tuple[int, int]) -> None:
        self.job, self.table, self.shape = job, first, shape  # states and actions
        self.untrained, self.rounds = _packed(first), 0
        self.counts = Counts.of(Experience.join([]), *shape)
        self._days, self._caution, self._deadline = options.days, options.caution, math.inf
        self._plots: Plots = {}
        if job.resume and not (job.out / CHECKPOINT).exists():
            self._convert_first_checkpoint(options)

    @abstractmethod
    def sample(self, seed: int) -> Experience:
        """The steps of one day, played with `table`."""

    @abstractmethod
    def solve(self, steps: Experience, trials: Callable[[Any], Trials]) -> tuple[Any, Plots]:
        """The next table, from `counts` or from the round's steps, and plots of the solving."""

    @abstractmethod
    def maps(self, table: Any) -> Plots: ...

    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        self._deadline = min(self._deadline, time.monotonic() + (self.job.seconds or math.inf))
        first, *others = training_days(rng, self._days)
        days = training_days(rng, self._days)  # The trials' days are new to the solution.
        played = [self.sample(first), *map(self.sample, self._while_time_lasts(others))]
        steps = Experience.join(played)
        self.counts = Counts.of(steps, *self.shape) + self.counts * _MEMORY
        self.rounds += 1

        def trials(table: Table) -> Trials:
            return Trials(
                table, self._merit_on, lambda: self._while_time_lasts(days), self._caution
            )

        self.table, self._plots = self.solve(steps, trials)
        return {"days": len(played), "steps": len(steps)}

    def _while_time_lasts(self, days: Sequence[int]) -> Iterator[int]:
        """A round may be longer than the whole budget."""
        return takewhile(lambda _: time.monotonic() < self._deadline, days)

    def _merit_on(self, table: Table, day: int) -> Merit:
        return self.objective(self.job.play(self.dispatcher(table), [day])[0])

    def policy(self) -> Arrays:
        return _packed(self.table)

    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        return self.job.play(self.dispatcher(self._unpacked(policy)), days)

    def save(self, policy: Arrays, path: Path, origin: dict[str, Any]) -> str:
        self._unpacked(policy).save(path)
        return f"{self.table.policy}:table={path.parent if path.name == TABLE_FILE else path}"

    def finish(self, selected: Arrays) -> Arrays:
        for name, draw in (self._plots | self.maps(self._unpacked(selected))).items():
            figure = new_figure()
            draw(figure.add_subplot())
            save_figure(figure, self.job.out / f"{name}.png", overwrite=True)
        return selected

    def state(self) -> Arrays:
        outcomes = self.counts.outcomes.tocoo()
        totals = np.array([self.counts.rewards, self.counts.durations])
        counts = {"places": np.array(outcomes.coords), "times": outcomes.data, "totals": totals}
        return self.policy() | counts | {"rounds": np.array(self.rounds)}

    def restore(self, state: Arrays) -> None:
        self.table, (states, actions) = self._unpacked(state), self.shape
        if state["totals"].shape[1:] != self.shape:
            raise UnusableFile(
                f"{self.job.out} was trained with other zones or periods. "
                "Resume with the same options, or choose another folder."
            )
        entries = state["times"], tuple(state["places"])
        outcomes = sparse.csr_array(entries, (states * actions, states + 1))
        self.counts = Counts(outcomes, *state["totals"])
        self.rounds = int(state["rounds"])

    def _unpacked(self, policy: Arrays) -> Any:
        return self.table.model_validate_json(policy["table"].tobytes())

    def _convert_first_checkpoint(self, options: Options) -> None:
        def build(stated: Stated) -> None:
            table, best = (_packed(type(self.table)(**stated[name])) for name in ("table", "best"))
            scores = stated["scores"]
            self.restore(stated["arrays"] | table | {"rounds": len(scores)})
            rounds = [{"iteration": number} for number in range(1, len(scores) + 1)]
            lowest_wins = self.table.policy == "warehouse-policy"
            chosen = scores.index(min(scores) if lowest_wins else max(scores)) + 1
            standing = Standing(options.recipe(), rounds, selected_iteration=chosen)
            save_checkpoint(self.job.out, standing, self.state(), best)

        if (path := self.job.out / _FIRST_CHECKPOINT).exists():
            FORMAT.read(path, build, _parse_npz)


def _packed(table: Table) -> Arrays:
    return {"table": np.frombuffer(table.model_dump_json().encode(), np.uint8)}


def _parse_npz(path: Path) -> Stated:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
    except (BadZipFile, ValueError):
        raise ValueError("it is no checkpoint") from None
    return json.loads(arrays.pop("state").item()) | {"arrays": arrays}
