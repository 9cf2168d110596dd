"""A sweep in words and tables."""

from collections.abc import Callable

import numpy as np

from ...statistics.measures import HEADLINE, label_of, show_estimate
from ..account import Account, Cell, Table
from ..differences import standing, verdict_on
from ..phrases import counted, lacking_note, listed, sample_of, terms, undefined_note
from ..variants import point_text, value_text
from .findings import Combination, Findings

_MOST_ROWS_SHOWN = 200


def account_of(found: Findings) -> Account:
    seeds = max(len(cell.outcomes) for cell in found.cells)
    sample = sample_of(seeds, list(found.days.values()), found.confidence)
    origin, price = point_text(found.base), found.compared[len(found.shown) :]
    named = len(found.keys) + (len(found.bases) > 1)

    def table(
        heading: str,
        cells: list[Combination],
        metrics: list[str],
        figure: Callable[[Combination, str], Cell],
    ) -> Table:
        rows: list[list[Cell]] = [[*[*found.keys, "dispatcher"][:named], *map(label_of, metrics)]]
        for cell in cells[:_MOST_ROWS_SHOWN]:
            rows.append(
                [*map(value_text, cell.labels[:named]), *(figure(cell, m) for m in metrics)]
            )
        return Table("cells", heading, rows, named)

    tables = [
        table("", found.cells, found.shown, lambda c, m: show_estimate(found.mean(c, m), m)),
        table(
            f"Differences from {origin}, on the same days",
            found.others,
            found.shown,
            lambda cell, metric: found.change(cell, metric).cell(),
        ),
        table(
            "Their price (? is not established)",
            found.others,
            price,
            lambda cell, metric: found.change(cell, metric).brief_cell(),
        ),
    ]
    runs = [values for cell in found.cells for values in cell.values]
    notes = [note for name in found.shown for note in undefined_note(runs, name)]
    if len(found.cells) > _MOST_ROWS_SHOWN:
        notes.append(f"Only the first {_MOST_ROWS_SHOWN} rows are shown. Saved tables have all.")
    return Account(
        f"{found.scenario}: {counted(len(found.cells), 'combination')} of {listed(found.keys)}",
        f"On {sample}.",
        _lead(found) if found.others else [],
        tables if found.others else tables[:1],
        terms(found.about),
        found.failed,
        [*found.notes, *lacking_note(found.compared), *notes],
    )


def _lead(found: Findings) -> list[str]:
    """How many beat the base, and the one that does best against it."""
    merits = []
    for cell in found.others:
        rate, time = (found.change(cell, name) for name in HEADLINE)
        service = standing([found.change(cell, name) for name in found.shown])
        # Ties go to an established gain in CR, and then to the quicker delivery.
        gains = rate.estimate.mean * abs(rate.sign), -time.estimate.mean
        merits.append((service, *np.nan_to_num(gains, nan=-np.inf)))
    best = found.others[merits.index(max(merits))]
    name = point_text(best.point) + (f" with {best.dispatcher}" if len(found.bases) > 1 else "")
    verdict = verdict_on(name, "the base", [found.change(best, m) for m in found.compared])
    opening = f"The base is {point_text(found.base)}."
    if len(merits) > 1:
        better, worse = (sum(merit[0] == way for merit in merits) for way in (1, -1))
        opening += (
            f" Of the other {len(merits):,}, service is better in {better:,} and worse in "
            f"{worse:,}. The best of them is {name}."
        )
        verdict = verdict.replace(name, "it" if not verdict.startswith(name) else "It", 1)
    return [f"{opening} {verdict}"]
