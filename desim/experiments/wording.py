"""Plain text that all experiments use."""

from collections.abc import Sequence

from ..results.metrics import Metrics
from ..results.summary import printable
from ..statistics.measures import label_of

_MOST_FAILURES = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def level_of(confidence: float, seeds: int) -> str:
    return f", with {confidence * 100:g}% intervals" if seeds > 1 else ", so without intervals"


def undefined_note(runs: Sequence[Metrics], metric: str) -> list[str]:
    missing = sum(bool(run) and run.get(metric) is None for run in runs)
    note = f"{label_of(metric)} is undefined in {counted(missing, 'run')}, left out of its figures."
    return [note] if missing else []


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def list_notes(notes: Sequence[str]) -> str:
    return "\n".join(f"Note: {printable(note)}" for note in notes)


def list_failures(failures: Sequence[str]) -> str:
    if not failures:
        return ""
    lines = [f"  {printable(failure)}" for failure in failures[:_MOST_FAILURES]]
    if len(failures) > _MOST_FAILURES:
        lines.append(f"  and {len(failures) - _MOST_FAILURES:,} more")
    return "\n".join([f"{counted(len(failures), 'run')} failed, and count in no figure:", *lines])
