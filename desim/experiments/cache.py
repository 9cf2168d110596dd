"""Finished runs, kept as small JSON files that are named after everything that decides them."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib
from platformdirs import user_cache_path

from .jobs import Outcome, Setup
from .sources import UNKNOWABLE, file_digest, own_digest

CacheChoice = bool | str | Path


class Cache:
    """A cache that cannot be written, or an entry that cannot be read, only costs time."""

    def __init__(self, choice: CacheChoice) -> None:
        usual = os.environ.get("DESIM_CACHE") or user_cache_path("desim") / "runs"
        chosen = usual if choice is True else choice
        self._folder = Path(chosen).expanduser().absolute() if chosen else None
        self._hashed: dict[int, tuple[Any, Any]] = {}
        self._read: dict[str, str | None] = {}

    def place_of(self, setup: Setup) -> Path | None:
        """The folder for its runs; None if they may not be kept."""
        scenario, contender, within = setup
        dispatcher = contender.digest if contender else "ceiling"
        if self._folder is None or (contender and not contender.known):
            return None
        data = [self._hash(scenario.as_read), self._hash(scenario.ground)]
        described = [own_digest(), scenario.settings.model_dump_json(), data, dispatcher, within]
        return self._folder / hashlib.sha256(json.dumps(described).encode()).hexdigest()[:40]

    def get(self, place: Path | None, seed: int) -> Outcome | None:
        if place is None:
            return None
        try:
            outcome = Outcome(**json.loads((place / f"{seed}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        for path in outcome.reads.keys() - self._read.keys():
            self._read[path] = file_digest(path)
        return outcome if outcome.reads.items() <= self._read.items() else None

    def put(self, place: Path | None, seed: int, outcome: Outcome) -> None:
        if place is None or outcome.error is not None or UNKNOWABLE in outcome.reads:
            return
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            partial = place / f"{uuid4().hex}.partial"
            partial.write_text(json.dumps(outcome._asdict()))
            partial.replace(place / f"{seed}.json")

    def _hash(self, loaded: Any) -> str:
        """Of what was loaded, not of the file, which may have changed since. Variants share it."""
        if id(loaded) not in self._hashed:
            self._hashed[id(loaded)] = loaded, joblib.hash(loaded, "sha1")
        return self._hashed[id(loaded)][1]
