"""A scenario's processes, packed like a dispatcher, so that each run gets fresh ones anywhere."""

from collections.abc import Callable
from typing import Any

from ...registry import load_process, short_name
from ...scenario.scenario import Scenario
from .packing import Packed, pack


class PackedProcess:
    """It is a process itself, for the scenarios that an experiment hands back."""

    def __init__(self, name: str, code: Packed) -> None:
        self.__name__, self.code, self.unpack = name, code, code.fresh

    def __call__(self, model: Any) -> Any:
        with self.unpack() as process:
            return process.start(model)


def packed(scenario: Scenario) -> Scenario:
    def one(process: Any) -> PackedProcess:
        if isinstance(process, PackedProcess):
            return process
        return PackedProcess(short_name(process), pack(process, load=load_process))

    return scenario.with_each_process(one)


def code_of(scenario: Scenario) -> list[Packed]:
    return [process.code for process in packed(scenario).processes]


def repacked(scenario: Scenario, change: Callable[[Packed], Packed]) -> Scenario:
    return packed(scenario).with_each_process(
        lambda each: PackedProcess(each.__name__, change(each.code))
    )
