"""A sweep as plain text."""

from ...results.summary import aligned, printable
from ...statistics.measures import label_of, show_estimate
from ..wording import counted, level_of, list_failures, list_notes, paragraphs, undefined_note
from .findings import Findings

_MOST_ROWS_SHOWN = 200


def describe(found: Findings) -> str:
    seeds = max(len(cell.outcomes) for cell in found.cells)
    title = f"{found.scenario}: {counted(len(found.cells), 'combination')} on "
    title += counted(seeds, "seed") + level_of(found.confidence, seeds)
    rows = [[*found.keys, "dispatcher", *map(label_of, found.shown)]]
    for cell in found.cells[:_MOST_ROWS_SHOWN]:
        rows.append([*cell.labels, *(show_estimate(found.mean(cell, m), m) for m in found.shown)])
    runs = [values for cell in found.cells for values in cell.values]
    notes = [note for name in found.shown for note in undefined_note(runs, name)]
    if len(found.cells) > _MOST_ROWS_SHOWN:
        notes.append(f"Only the first {_MOST_ROWS_SHOWN} rows are shown. Saved tables have all.")
    return paragraphs(
        printable(title),
        aligned([list(map(printable, row)) for row in rows], left=len(found.keys) + 1),
        list_failures(found.failed),
        list_notes([*found.notes, *notes]),
    )
