"""Finished runs, kept as small JSON files that are named after everything that decides them."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib
from platformdirs import user_cache_path

from ...errors import InputError
from .extra_metrics import OwnMetric
from .jobs import Outcome, Setup
from .versions import versions

CacheChoice = bool | str | Path


class Cache:
    """A cache that cannot be written, or an entry that cannot be read, only costs time.

    Nobody can tell all that a user's code depends on. Its runs are kept, but a later experiment
    takes them only if told to `resume`.
    """

    def __init__(self, choice: CacheChoice, resume: bool) -> None:
        if resume and not choice:
            raise InputError("resuming needs the cache. Give --resume or --no-cache, not both.")
        usual = os.environ.get("DESIM_CACHE") or user_cache_path("desim") / "runs"
        chosen = usual if choice is True else choice
        self._folder = Path(chosen).expanduser().absolute() if chosen else None
        self._resume = resume
        self._hashed: dict[int, tuple[Any, Any]] = {}
        self._afresh: dict[Path, set[Path]] = {}  # folders begun anew, and the entries made since

    def place_of(self, setup: Setup) -> Path | None:
        """The folder for its runs; None if they may not be kept."""
        scenario, code = setup.scenario, [each.digest for each in setup.code]
        if self._folder is None or not all(each.keepable for each in setup.code):
            return None
        if scenario.settings.travel.function:  # Nobody can tell what it depends on.
            return None
        home = self._folder
        if setup.own_code:
            home /= f"own-{_digest([code, scenario.name])}"
            if not self._resume and home not in self._afresh:
                # Or resuming this experiment would mix in the runs of an older one.
                shutil.rmtree(home, ignore_errors=True)
                self._afresh[home] = set()
        data = [self._hash(scenario.as_read), self._hash(scenario.ground)]
        measures = [m.name if isinstance(m, OwnMetric) else self._hash(m) for m in setup.measures]
        settings = scenario.settings.model_dump_json()
        return home / _digest([versions(), settings, data, code, measures])

    def get(self, place: Path | None, seed: int) -> Outcome | None:
        if place is None:
            return None
        entry = place / f"{seed}.json"
        if place.parent in self._afresh and entry not in self._afresh[place.parent]:
            return None
        try:
            return Outcome(**json.loads(entry.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, place: Path | None, seed: int, outcome: Outcome) -> None:
        if place is None or outcome.error is not None:
            return
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            partial = place / f"{uuid4().hex}.partial"
            partial.write_text(json.dumps(outcome._asdict()))
            entry = partial.replace(place / f"{seed}.json")
            self._afresh.get(place.parent, set()).add(entry)

    def _hash(self, loaded: Any) -> str:
        """Of what was loaded, not of the file, which may have changed since. Variants share it."""
        if id(loaded) not in self._hashed:
            self._hashed[id(loaded)] = loaded, joblib.hash(loaded, "sha1")
        return self._hashed[id(loaded)][1]


def _digest(described: list[Any]) -> str:
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:40]
