"""What a trainer is handed, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..scenario.scenario import Scenario

Summary = dict[str, Any]  # plain values, of which "dispatcher" is what to give to `-d`


@dataclass(frozen=True)
class Job:
    """One training seed's work."""

    scenario: Scenario
    out: Path  # It exists, and the trainer may replace its own files there.
    seed: int
    seconds: float | None  # the wall-clock budget of this call; None leaves it to the trainer
    device: str
    resume: bool  # Go on from what `out` holds, if anything.
    report: Callable[[str], None]  # shows a line of progress
