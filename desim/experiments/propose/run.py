"""Proposing a scenario that replays a log: its columns, its city and its day."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...logs.contents import NeedsOneDay, Tables
from ...logs.dates import EPOCH
from ...logs.fields import CLAIMS, COURIERS, Fields
from ...logs.guessing.guess import Guess, guess_table
from ...logs.settings import TableFile
from ...logs.time_zones import local_times, wall_seconds
from ...rows import both_ends
from ...scenario.column_notes import notes_on_columns
from ...scenario.loading import load_scenario
from ...scenario.parsing import apply_overrides, validate, with_paths
from ...scenario.reading import read_tables, with_roster
from ...scenario.scenario import Scenario
from ...units import DAY
from .assumptions import assume_the_rest
from .fleet import enough_couriers
from .result import Proposal

_LONGEST_REPLAY = 7 * DAY
_SAID_ALREADY = re.compile(r"rows (lie outside|as bad|repeat an id)|log\.day chooses")
_AREA_MARGIN = 0.01  # degrees


def propose(
    claims: str | Path,
    couriers: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    every_day: bool = False,
) -> Proposal:
    """Map the files' columns, and choose what else it takes for them to run.

    `overrides` sets dotted scenario keys, which are never second-guessed. Of a log longer than a
    week the busiest day is chosen, unless `every_day` is set.
    """
    for file in filter(None, (claims, couriers)):
        require_file(file)
    files = {
        "claims": {"file": str(claims)},
        "couriers": {"file": str(couriers)} if couriers else {},
    }
    keys = apply_overrides({"dispatch_interval": "30s", **files}, overrides or {})
    proposal = Proposal(with_roster(keys, Path()))
    proposal.comments[""] = (
        f"Proposed from {Path(claims).name}. Check the columns and the assumptions below. "
        "Paths are relative to this file."
    )
    for fields in (CLAIMS, COURIERS):
        if file := getattr(validate(proposal.keys), fields.section).file:
            _map_columns(proposal, fields, Path(file).expanduser())
    log = proposal.keys.setdefault("log", {})
    try:
        proposal.tables = _load(proposal.keys)
    except NeedsOneDay:
        if every_day:
            raise
        proposal.tables = _load(proposal.keys | {"couriers": {}})
        _choose_day(proposal)
    reasons = proposal.tables.skipped.get("reason", ())
    if "area" not in log and any("log.area" in reason for reason in set(reasons)):
        _choose_city(proposal)
    assert proposal.tables.claims is not None
    if not len(created := proposal.tables.claims["created"]):
        raise InputError(f"{claims} has no rows to go by. Export it again.")
    _stop_at_doubts(proposal, overrides or {})
    chosen = log.keys() & {"day", "start", "end"}
    has_days = proposal.tables.started or proposal.tables.day_number is not None
    if has_days and created.max() > _LONGEST_REPLAY and not (chosen or every_day):
        _choose_day(proposal)
    if proposal.tables.skipped and "skip_bad_rows" not in log:
        log["skip_bad_rows"] = True
        counts = Counter(proposal.tables.skipped["reason"])
        why = "; ".join(f"{count:,} because {reason}" for reason, count in counts.most_common())
        proposal.explain("log.skip_bad_rows", f"Rows are skipped, and listed with each run: {why}.")
    proposal.notes += [note for note in proposal.tables.notes if not _SAID_ALREADY.search(note)]
    proposal.notes += notes_on_columns(proposal.tables, validate(proposal.keys))
    if not log:
        del proposal.keys["log"]
    assume_the_rest(proposal)
    _try_out(proposal, None if every_day else _own_ground(proposal.keys["travel"]))
    return proposal


def require_file(file: str | Path) -> Path:
    if not (path := Path(file).expanduser()).is_file():
        cause = "it is a folder. Name the file in it" if path.is_dir() else "no such file"
        raise InputError(f"{file}: {cause}.")
    return path


def is_scenario(source: str | Path | Scenario) -> bool:
    return isinstance(source, Scenario) or Path(source).suffix == ".toml" or Path(source).is_dir()


def replay_of(
    source: str | Path | Scenario, couriers: str | Path | None, overrides: Mapping[str, Any] | None
) -> Proposal:
    """For all the days of a raw log, or as a scenario has it."""
    if not isinstance(source, Scenario) and not is_scenario(source):
        return propose(source, couriers, overrides, every_day=True)
    if couriers:
        raise InputError(f"{source} names its own couriers. Leave out the couriers file.")
    scenario = load_scenario(source, overrides)
    keys = with_paths(scenario.keys, scenario.folder.joinpath)
    return Proposal(keys, scenario.tables, list(scenario.tables.notes))


def guess_columns(keys: dict[str, Any], fields: Fields, path: Path) -> Guess:
    """Add to the keys what it takes to read this table. Those that are set already stay."""
    settings = validate(keys)
    spec = getattr(settings, fields.section)
    layout = TableFile(**{key: getattr(spec, key) for key in TableFile.model_fields})
    fields = fields._replace(by_id=settings.travel.places is not None)
    guess = guess_table(path, fields, layout, settings.couriers.shift is not None)
    keys[fields.section] |= guess.keys
    keys["log"] = guess.log | keys.get("log", {})
    return guess


def _map_columns(proposal: Proposal, fields: Fields, path: Path) -> None:
    guess = guess_columns(proposal.keys, fields, path)
    proposal.notes += guess.notes
    comment = ["Our name = the file's header, or its position from 1.", *guess.notes]
    if guess.unused:
        proposal.unused[fields.section] = guess.unused
        if left := [header for header in guess.unused if header not in guess.keys.get("keep", ())]:
            comment.append(f"Not used: {', '.join(left)}.")
        if spare := [name for name in fields.optional if name not in guess.keys["columns"]]:
            comment.append(f"A column can also be: {', '.join(spare)}.")
    proposal.comments[f"{fields.section}.columns"] = "\n".join(comment)


def _load(keys: Mapping[str, Any]) -> Tables:
    settings = validate({**keys, "log": {"skip_bad_rows": True, **keys["log"]}})
    return read_tables(settings, {}, Path())


def _choose_city(proposal: Proposal) -> None:
    claims, projection = proposal.tables.claims, proposal.tables.projection
    if claims is None or projection is None:
        return
    lon, lat = projection.to_degrees(*both_ends(claims).T)
    edges = np.array([lon.min(), lat.min(), lon.max(), lat.max()])
    edges += _AREA_MARGIN * np.array([-1, -1, 1, 1])
    names = ("west", "south", "east", "north")
    proposal.keys["log"]["area"] = dict(zip(names, edges.round(2).tolist(), strict=True))
    proposal.explain("log.area", "The log covers several cities. This is the busiest.")
    proposal.tables = _load(proposal.keys)


def _choose_day(proposal: Proposal) -> None:
    log = validate(proposal.keys).log
    local = local_times(proposal.tables) - wall_seconds(log.day_starts or "00:00")
    days, counts = np.unique(local // DAY, return_counts=True)
    day = int(days[np.argmax(counts)])
    proposal.keys["log"]["day"] = str(EPOCH + timedelta(day)) if proposal.tables.started else day
    proposal.explain(
        "log.day",
        f"The log has {counts.sum():,} usable claims on {len(days):,} days. This is the busiest. "
        "`desim fit` uses them all.",
    )
    proposal.tables = _load(proposal.keys)


def _own_ground(travel: Mapping[str, Any]) -> str | None:
    return next((key for key in ("network", "matrix") if key in travel), None)


def _try_out(proposal: Proposal, ground: str | None) -> None:
    """Say how many rows the network or matrix does not reach, and find a fleet for the others."""
    keys, lacks_fleet = proposal.keys, "couriers.count" in proposal.comments
    if not (ground or lacks_fleet):
        return
    log = {"skip_bad_rows": True, **keys.get("log", {})}
    scenario = Scenario({**keys, "log": log})
    if lost := [note for note in scenario.tables.notes if note.endswith(f"off the {ground}.")]:
        keys["log"] = log
        proposal.explain(f"travel.{ground}", " ".join(lost))
    if lacks_fleet:
        keys["couriers"]["count"] = enough_couriers(scenario)


def _stop_at_doubts(proposal: Proposal, overrides: Mapping[str, Any]) -> None:
    """A result that makes no sense is not proposed, unless the user set what could cause it."""
    for text, keys in proposal.tables.doubts:
        if keys and not any(key.startswith(keys) for key in _dotted(overrides)):
            raise InputError(text)


def _dotted(keys: Mapping[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        inner = _dotted(value) if isinstance(value, Mapping) else ()
        yield from (key, *(f"{key}.{rest}" for rest in inner))
