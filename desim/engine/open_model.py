"""The running model, as a user's process is given it."""

import math
from functools import cached_property
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np
import simpy

from ..errors import ProcessError, suggestion
from ..model import (
    CANCELLED,
    DELIVERED,
    IN_PROGRESS,
    LOST,
    PREORDER_NOTICE,
    REASONS,
    REJECTED,
    STATUSES,
    WAITING,
    WITHDRAWN,
)
from ..saving import is_table_name
from ..scenario.draws import stream
from ..scenario.newcomers import new_claim, new_courier
from ..scenario.scenario import Scenario
from .actors import Actor, LiveClaim, LiveCourier
from .cast import GrowingCast
from .interventions import hand_back, pause_courier, set_ready
from .journal import EVENT_KINDS, Action
from .quoting import quote_delivery
from .run import Run
from .world import ACTIVE, CREATED, LISTED, UNDER_WAY, enrol_claims, enrol_couriers

_CANCELLATIONS = [REASONS[reason] for reason in (WITHDRAWN, REJECTED, LOST)]
_MOST_REFUSAL = 0.99
_PLAIN = str | bool | Real | np.bool_ | None


class Holds(dict[int, tuple[int, float]]):
    """For each parcel that is held: by how many, and when it would otherwise be ready."""


class Model:
    """Each process has one of its own. Times are seconds from the start of the run."""

    def __init__(self, run: Run, scenario: Scenario, name: str, holds: Holds) -> None:
        state = self._state = run.state
        assert state.journal and isinstance(state.cast, GrowingCast)
        self._run, self._journal, self._cast = run, state.journal, state.cast
        self._scenario, self._name, self._holds = scenario, name, holds
        self._added = {"claim": 0, "courier": 0}
        self._set_ready = state.bind(set_ready, 0, 0.0)
        self.env: simpy.Environment = state.clock

    @cached_property
    def rng(self) -> np.random.Generator:
        """This process's own random numbers, seeded by the run."""
        self._journal.drew = True
        return stream(self._state.day.seed, f"process/{self._name}")

    def rng_for(self, *subjects: Any) -> np.random.Generator:
        """Random numbers that are fixed for these claims, couriers or names, whatever the order."""
        self._journal.drew = True
        names = (subject.id if isinstance(subject, Actor) else subject for subject in subjects)
        return stream(self._state.day.seed, f"process/{self._name}/{'/'.join(map(str, names))}")

    @property
    def clock(self) -> float:
        """Seconds since the midnight before the run began."""
        return self.clock_at(self.env.now)

    def clock_at(self, time: float) -> float:
        return float(self._scenario.wall_clock.shown(time))

    @property
    def load(self) -> float:
        """Open claims for each courier on shift, without requests of this instant or pre-orders."""
        world, tally, now = self._state.world, self._state.tally, self.env.now
        claims, listed = world.plan.claims, world.waiting[: tally[LISTED]]
        wanted = np.maximum(claims["ready"][listed], claims["deliver_after"][listed])
        due = (claims["created"][listed] < now) & (wanted < now + PREORDER_NOTICE)
        waiting = np.count_nonzero(due & (world.fates["status"][listed] == WAITING))
        on_shift = len(self._on_shift())
        return float(waiting + tally[UNDER_WAY]) / on_shift if on_shift else math.inf

    @property
    def couriers(self) -> list[LiveCourier]:
        """Those on shift now."""
        return [self._journal.couriers[number] for number in self._on_shift().tolist()]

    def watch(self, kind: str) -> simpy.Store:
        """A queue of every such event from now on. `yield queue.get()` waits for the next."""
        if kind not in EVENT_KINDS:
            raise ProcessError(
                f"there are no '{kind}' events. {suggestion(str(kind), EVENT_KINDS)}"
            )
        self._journal.watchers[kind].append(queue := simpy.Store(self.env))
        if self._journal.watchers["arrived"] == [queue]:
            self._run.fleet.announce_arrivals()
        return queue

    def add_claim(self, source: Any, destination: Any, **columns: Any) -> LiveClaim:
        """A claim created now. `columns` are a claims table's; the scenario fills in the rest."""
        state, cast = self._state, self._cast
        name, seed = self._christen("claim", columns, cast.claim_numbers, cast.scheduled_ids)
        claim, expected = new_claim(
            self._scenario, self.env.now, source, destination, columns, seed
        )
        claim["id"] = np.array([name], object)
        cast.added_claims.append((claim, expected))
        cast.impatient |= bool(claim["cancel_at"][0] < math.inf)
        total = len(state.day.claims["created"]) + len(cast.added_claims)
        state.make_room(total, 0)
        number = cast.enter_claim(total - 1, name)
        enrol_claims(state.world, number, claim, expected, np.array([seed]))
        self._run.claims.appear(number, float(claim["withdraw_at"][0]))
        self._note("add_claim", number)
        return self._journal.claims[number]

    def cancel(self, claim: LiveClaim | str, reason: str = REASONS[WITHDRAWN]) -> None:
        """Call off a claim that has not been picked up.

        The `reason` may also be "rejected", by the operation, or "customer_did_not_order".
        """
        if reason not in _CANCELLATIONS:
            raise ProcessError(
                f"{reason!r} is no reason. {suggestion(str(reason), _CANCELLATIONS)}"
            )
        number = self._not_picked_up(claim, "cancelled")
        if self._status(number) != CANCELLED:
            self._note("cancel", number, self._holder(number))
            self._run.claims.withdraw(number, True, REASONS.index(reason))

    def hold(self, claim: LiveClaim | str) -> None:
        """The parcel is not ready until every hold on it is released."""
        number, world = self._not_picked_up(claim, "held"), self._state.world
        leg = world.legs[courier] if (courier := self._holder(number)) >= 0 else None
        if leg is not None and leg["claim"] == number and leg["started"] < self.env.now:
            raise ProcessError(f"{self._journal.claims[number]} is being picked up already.")
        count, ready = self._holds.get(number) or (0, world.fates["ready"].item(number))
        self._holds[number] = count + 1, ready
        self._note("hold", number)
        self._tell(self._set_ready(number, math.inf))

    def release(self, claim: LiveClaim | str, early: bool = False) -> None:
        """With `early`, the parcel is ready now even if the scenario would have it ready later."""
        number, now = self._claim(claim), float(self.env.now)
        if number not in self._holds:
            raise ProcessError(
                f"{self._journal.claims[number]} is not held, so it cannot be released."
            )
        count, ready = self._holds.pop(number)
        ready = now if early else max(ready, now)
        self._note("release", number)
        if count > 1:
            self._holds[number] = count - 1, ready
        else:
            self._tell(self._set_ready(number, ready))

    def refuse(self, claim: LiveClaim | str) -> None:
        """Its courier hands back a claim that they have not picked up, and it waits again."""
        number = self._not_picked_up(claim, "handed back")
        if self._status(number) == WAITING:
            raise ProcessError(f"{self._journal.claims[number]} has no courier to hand it back.")
        if self._status(number) == IN_PROGRESS:
            held_for = self.env.now - self._state.world.fates["assigned"].item(number)
            self._note("refuse", number, self._holder(number), held_for)
            self._tell(hand_back(self._state.handle, number, float(self.env.now)))
            if self._status(number) == CANCELLED:  # Its patience ended while it was assigned.
                self._journal.announce("cancelled", number, -1)
            self._run.ticker.stir()

    def add_courier(self, position: Any, **columns: Any) -> LiveCourier:
        """`columns` are those of a couriers table. The usual shift is from now, for ever."""
        state, cast = self._state, self._cast
        name, seed = self._christen("courier", columns, cast.courier_numbers, ())
        courier = new_courier(self._scenario, self.env.now, position, columns, seed)
        courier["id"] = np.array([name], object)
        number = cast.enter_courier(courier)
        state.make_room(0, number + 1, int(courier["max_claims"][0]))
        enrol_couriers(state.world, number, courier)
        self._run.rota.add(number, courier)
        self._note("add_courier", -1, number)
        return self._journal.couriers[number]

    def end_shift(self, courier: LiveCourier | str) -> None:
        """They are given no more claims, and finish those that they hold."""
        number = self._started(courier)
        record = self._state.world.plan.couriers[number]
        if record["start"] <= self.env.now < record["end"]:
            record["end"], record["break_at"] = self.env.now, math.inf
            self._cast.early_ends.append((number, self.env.now))
            self._state.world.tally["surprised"] = 1
            self._note("end_shift", -1, number)
            self._run.rota.end_shift(number)

    def pause(self, courier: LiveCourier | str, seconds: float) -> None:
        """They stop where they are, after any service under way, and get no claims meanwhile."""
        number, now = self._started(courier), float(self.env.now)
        if not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise ProcessError(f"a pause lasts a finite number of seconds from 0, not {seconds!r}.")
        record = self._state.world.plan.couriers[number]
        if seconds and (record["start"] <= now < record["end"] or record["claims"]):
            self._note("pause", -1, number, float(seconds))
            if self._run.chargers:
                self._run.chargers.end_visit(number, now)
            self._tell(pause_courier(self._state.handle, number, float(seconds), now))

    def quote(self, claim: LiveClaim | str) -> float:
        """When the claim can be expected to be delivered, given the routes and the claims ahead.

        It is infinite if no courier on shift may take the claim.
        """
        number = self._claim(claim)
        if (status := self._status(number)) in (DELIVERED, CANCELLED):
            raise ProcessError(f"{self._journal.claims[number]} is {STATUSES[status]} already.")
        return quote_delivery(self._state.handle, number, float(self.env.now))

    def restate(
        self, claim: LiveClaim | str, *, ready: float | None = None, promised: float | None = None
    ) -> None:
        """Change what dispatchers are told of a waiting claim. It is really ready as before."""
        number, state = self._claim(claim), self._state
        if self._status(number) != WAITING:
            raise ProcessError(f"{self._journal.claims[number]} is not waiting any more.")
        for name, time in (("ready", ready), ("promised", promised)):
            if time is None:
                continue
            if not (isinstance(time, Real) and self.env.now <= time < math.inf):
                raise ProcessError(f"{name} is a time from now on, in seconds, not {time!r}.")
            state.world.plan.claims[name][number] = time
            state.world.tally["preorders"] = 1  # It may have become one.
            if number < state.world.tally["drafted"].item():
                state.drafter.draft.claims[name][number] = time
            self._note(f"restate_{name}", number, seconds=float(time))

    def expect(self, *, preparation: float = 0.0, refusal: float = 0.0) -> None:
        """The unreliability that this process causes, which `gamble.uncertainty` then includes."""
        if not (0 <= preparation < math.inf and 0 <= refusal <= 1):
            raise ProcessError("`preparation` is a share from 0, and `refusal` a chance up to 1.")
        usual, doubts = self._state.day.spreads, self._journal.doubts
        doubts[self._name] = preparation, refusal
        accepted = math.prod(1 - chance for _, chance in doubts.values())
        self._run.observer.spreads = usual._replace(
            preparation=math.hypot(usual.preparation, *(spread for spread, _ in doubts.values())),
            refusal=min(usual.refusal + (1 - usual.refusal) * (1 - accepted), _MOST_REFUSAL),
        )

    def record(self, table: str, /, **values: Any) -> None:
        """Add a row to `result.tables[table]`. It gets a `time` unless it has one."""
        if not is_table_name(table):
            raise ProcessError(f"a table's name is a word such as 'stove_queue', not {table!r}.")
        row: dict[str, Any] = {"time": float(self.env.now)}
        for name, value in values.items():
            row[name] = value.id if isinstance(value, Actor) else value
            if not isinstance(row[name], _PLAIN):
                raise ProcessError(
                    f"column '{name}' takes a number, text, a claim or a courier, not {value!r}."
                )
        self._journal.tables[table].append(row)

    def _on_shift(self) -> np.ndarray:
        world = self._state.world
        active = world.active[: self._state.tally[ACTIVE]]
        return active[world.plan.couriers["end"][active] > self.env.now]

    def _christen(self, kind: str, columns: dict[str, Any], *taken: Any) -> tuple[str, int]:
        """An id, and a seed that depends on nothing but this process and its count so far."""
        self._added[kind] += 1
        usual = f"{self._name}-{'q' if kind == 'claim' else 'c'}{self._added[kind]}"
        name = str(columns.pop("id", usual))
        if any(name in ids for ids in taken):
            raise ProcessError(f"there is a {kind} '{name}' already. Give each its own id.")
        return name, (self._state.day.seed * 1_000_003 + crc32(name.encode()) + 2**32) % 2**63

    def _note(self, action: str, claim: int, courier: int = -1, seconds: float = math.nan) -> None:
        now = float(self.env.now)
        self._journal.actions.append(Action(now, self._name, action, claim, courier, seconds))
        self._state.empty_log_if_full()
        if action.startswith("add_"):
            self._run.ticker.stir()

    def _tell(self, courier: int) -> None:
        if courier >= 0:
            self._run.fleet.notify(courier)

    def _status(self, claim: int) -> int:
        return self._state.world.fates["status"].item(claim)

    def _holder(self, claim: int) -> int:
        in_progress = self._status(claim) == IN_PROGRESS
        return self._state.world.fates["courier"].item(claim) if in_progress else -1

    def _claim(self, given: Any) -> int:
        number = self._number(given, LiveClaim, self._cast.claim_numbers)
        assert number < self._state.tally[CREATED]
        return number

    def _not_picked_up(self, given: Any, deed: str) -> int:
        number = self._claim(given)
        if self._state.world.fates["picked_up"].item(number) <= self.env.now:
            raise ProcessError(
                f"{self._journal.claims[number]} has been picked up, so it cannot be {deed}. "
                "Check first that `claim.picked_up is None`."
            )
        return number

    def _started(self, given: Any) -> int:
        number = self._number(given, LiveCourier, self._cast.courier_numbers)
        if not self._run.rota.has_begun(number):
            raise ProcessError(f"{self._journal.couriers[number]} has not begun their shift.")
        return number

    def _number(self, given: Any, kind: type[Actor], numbers: dict[str, int]) -> int:
        if isinstance(given, kind) and given._state is self._state:
            return given.number
        if isinstance(given, str) and given in numbers:
            return numbers[given]
        word = "claim" if kind is LiveClaim else "courier"
        raise ProcessError(f"{given!r} is no {word} of this run. Give `event.{word}`, or an id.")
