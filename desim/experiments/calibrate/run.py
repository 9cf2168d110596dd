"""From a log, and perhaps a roster, to a scenario that reproduces what really happened."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ...errors import InputError
from ...logs.fields import CLAIMS
from ...logs.settings import TableFile
from ...results.spreadsheets import write_csv
from ...scenario.loading import load_scenario
from ...scenario.parsing import apply_overrides, with_paths
from ...scenario.scenario import Scenario
from ...scenario.schema import ORIGINS
from ...statistics.measures import json_text
from ..backtest.run import check_roster, replay
from ..days import Days
from ..fit.measured import Setting, measure, overlaps
from ..fit.orders import orders_of
from ..propose.result import Proposal
from ..propose.run import is_scenario, replay_of
from ..propose.writing import commented_toml
from ..provenance import MARKER, NEW_DAYS, REPLAY, Provenance
from ..runs.runner import How, Runner
from .explaining import alternatives_of, comments_of, settings_of
from .model import Model
from .new_days import RESTAURANTS, new_days, site_file
from .result import Calibration
from .searching import Found, Search, is_quick

FEWEST_DELIVERIES = 100
_CHECKED_ORDERS, _MOST_SEEDS = 40_000, 20
_ABOUT_THE_FILES = (
    *("log", "travel.places", "travel.network", "travel.matrix", "name"),
    *(f"{section}.{key}" for section in ("claims", "couriers") for key in TableFile.model_fields),
)
# What a proposal says of the values that it puts in until they are known.
_SUPERSEDED = ("couriers.speed", "couriers.count", "The log has real delivery times")


def calibrate(
    log: str | Path,
    couriers: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    hold_out: int = 4,
    **how: Unpack[How],
) -> Calibration:
    """Measure what the log shows, and search by simulation for the rest.

    `log` is an order log, or a scenario that reads one. `overrides` sets dotted scenario keys,
    which are then not fitted. One day in `hold_out` is kept back for the check; 0 keeps none.
    """
    if not isinstance(hold_out, int) or hold_out < 0 or hold_out == 1:
        raise InputError(f"hold_out: {hold_out!r} should be 0, or a number of days from 2 up.")
    given, progress = dict(overrides or {}), how.get("progress")
    runner = Runner(**how | {"progress": None})
    has_fleet = couriers or is_scenario(log) or any(f"couriers.{key}" in given for key in ORIGINS)
    proposal = replay_of(log, couriers, given | ({} if has_fleet else {"couriers.count": 1}))
    scenario = runner.load(proposal.scenario())
    orders, days, notes = _orders_in(scenario, log)
    every = min(hold_out, len(days))
    held = (orders["day"] + 1) % every == 0 if every > 1 else orders["day"] < 0
    if orders["delivered"][~held].count() < FEWEST_DELIVERIES / 2:
        held &= False
    fitted = orders[~held].reset_index(drop=True)

    def report(share: float) -> None:
        if progress:
            progress(round(1000 * share), 1000)

    with runner:
        report(0.0)
        model = Model(scenario, fitted, measure(fitted, scenario, given), list(given))
        found = Search(model, runner, report).run()
        counts = fitted.groupby("day").size()
        provenance = Provenance(
            {days.labels[day]: int(count) for day, count in counts.items()},
            float(fitted["delivered"].mean()),
            bool(model.measures.sample),
            alternatives_of(model, found),
        )
        folder, settings = _write(proposal, model, found, orders, given, Path(log).stem)
        (folder / MARKER).write_text(json_text(provenance), "utf-8")
        checked = orders["day"][held] if held.any() else orders["day"]
        seeds = int(np.clip(_CHECKED_ORDERS // len(checked), 1, _MOST_SEEDS))
        seeds = seeds if is_quick(found.best.options) else max(seeds // 2, 1)
        check = replay(runner, runner.load(load_scenario(folder)), seeds, only=checked.unique())
    if not held.any():
        notes.append("No day was held out, so the check is on the days that were fitted to.")
    columns = proposal.keys["claims"].get("columns", {})
    return Calibration(
        Path(log).name,
        settings,
        provenance,
        check,
        {ours: repr(columns[ours]) for ours in ("created", *CLAIMS.outcomes) if ours in columns},
        [*(note for note in proposal.notes if not note.startswith(_SUPERSEDED)), *notes],
        runner.asked,
        folder,
    )


def _orders_in(scenario: Scenario, log: str | Path) -> tuple[pd.DataFrame, Days, list[str]]:
    if "observed_delivered" not in (scenario.tables.record or {}):
        spare = scenario.tables.unused.get("claims", []) + (scenario.settings.claims.keep or [])
        raise InputError(
            f"{log}: no column says when orders were delivered"
            + (f". Those not used are {', '.join(spare[:40])}" if spare else "")
            + ". Name it with --set claims.columns.observed_delivered=HEADER and, if it is a "
            "duration, add --set 'claims.after_created=[\"observed_delivered\"]'. "
            "For a log without outcomes, use `desim init` or `desim fit`."
        )
    days = Days(scenario, replay=True)
    orders, notes = orders_of(scenario, days)
    if (count := orders["delivered"].count() if "delivered" in orders else 0) < FEWEST_DELIVERIES:
        raise InputError(
            f"{log}: calibrating needs {FEWEST_DELIVERIES} orders with a delivery time, and it has "
            f"{count:,}. {' '.join([*scenario.tables.notes, *notes])} Export a longer period."
        )
    check_roster(scenario, days, orders)
    return orders, days, notes


def _write(
    proposal: Proposal,
    model: Model,
    found: Found,
    orders: pd.DataFrame,
    given: dict[str, Any],
    name: str,
) -> tuple[Path, list[Setting]]:
    """Both scenarios and their tables, in a folder that lasts as long as the process."""
    home = Path(tempfile.mkdtemp(prefix="desim-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    folder = home / name
    (folder / "inputs").mkdir(parents=True)
    best, restaurants = found.best, model.restaurants(orders)
    keys = apply_overrides(proposal.keys, model.fixed_keys())
    keys = apply_overrides(keys, model.keys(best.steps, best.options))
    keys = with_paths(keys, Path.absolute)
    for section in ("claims", "couriers"):
        if source := keys[section].get("file"):
            own = f"inputs/{section}{''.join(Path(source).suffixes[-2:])}"
            shutil.copyfile(source, folder / own)
            keys[section]["file"] = own
    if "preparation" in restaurants:
        keys["claims"]["source"] = site_file(RESTAURANTS, model.scenario)

    stated = {k: v for k, v in given.items() if not overlaps(k, _ABOUT_THE_FILES)}
    settings = settings_of(model, found, keys, stated)
    comments = {
        k: v for k, v in proposal.comments.items() if k.startswith("log.") or "columns" in k
    }
    comments[""] = (
        f"Calibrated to {name}, which it replays. {NEW_DAYS} generates new days instead. "
        "Paths are relative to this file."
    )
    replaying = Proposal(keys, comments=comments | comments_of(settings))
    scenario = model.scenario.with_overrides(model.fixed_keys())
    generating, tables = new_days(replaying, scenario, orders, restaurants)
    for file, table in tables.items():
        write_csv(table, folder / file)
    for file, each in ((REPLAY, replaying), (NEW_DAYS, generating)):
        (folder / file).write_text(commented_toml(each.keys, each.comments), "utf-8")
    return folder, settings
