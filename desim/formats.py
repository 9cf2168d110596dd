"""The one reader of versioned files: runs, comparisons, summaries, tables, weights, checkpoints."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from .errors import InputError
from .version import VERSION

Built = TypeVar("Built")
Stated = dict[str, Any]

# What parsers raise at a file that is cut short, edited or of another kind.
_FAULTS = (OSError, EOFError, ValueError, TypeError, KeyError, NotImplementedError, RecursionError)


class UnusableFile(InputError):
    """Its message is whole: the file, the cause and the remedy."""


def refuse_newer(stated: Mapping[str, Any], newest: int, where: str = "") -> None:
    """Before anything else is read: a later format may have any other keys."""
    found = stated.get("format")
    if isinstance(found, int) and found > newest:
        raise UnusableFile(
            f"{where}format {found} is newer than desim {VERSION} reads. Upgrade desim."
        )


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@dataclass(frozen=True)
class Format:
    """A kind of file that desim writes. Every `version` up to this one is read."""

    version: int
    remedy: str  # for a file that is missing or damaged
    most_bytes: int | None = None

    def read(
        self, path: Path, build: Callable[[Stated], Built], parse: Callable[[Path], Any] = _json
    ) -> Built:
        """What `build` makes of the file's keys. Any fault that it raises counts as damage."""
        with self.reading(path):
            size = path.stat().st_size
            if self.most_bytes and size > self.most_bytes:
                raise self.refusal(path, f"is past the limit of {self.most_bytes:,} bytes")
            stated = parse(path)
            if not isinstance(stated, dict) or type(stated.get("format")) is not int:
                raise ValueError("it states no format")
            refuse_newer(stated, self.version, f"{path}: ")
            return build(stated)

    @contextmanager
    def reading(self, path: Path) -> Iterator[Path]:
        """For a file that belongs to a versioned one, such as a run's table."""
        try:
            yield path
        except UnusableFile:
            raise
        except FileNotFoundError:
            raise self.refusal(path, "is missing") from None
        except PermissionError:
            raise UnusableFile(f"{path} may not be read. Check its permissions.") from None
        except _FAULTS as error:
            raise self.refusal(path, f"is damaged ({_cause(error)})") from None

    def refusal(self, path: Path, fault: str) -> UnusableFile:
        return UnusableFile(f"{path} {fault}. {self.remedy}")


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        where, what = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        return (f"{where}: {what}" if where else what).rstrip(".")
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    return str(error).strip().partition("\n")[0].rstrip(".")
