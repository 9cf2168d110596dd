"""A comparison as plain text."""

from ...results.summary import aligned, printable
from ...statistics.measures import CR, CTD, label_of, show_estimate
from ..wording import counted, level_of, list_failures, list_notes, paragraphs, undefined_note
from .findings import Findings

_BETTER = {CR: "higher", CTD: "lower"}


def describe(found: Findings) -> str:
    shown, level = found.shown, f"{found.confidence * 100:g}%"
    title = f"{found.scenario}: {counted(len(found.values), 'dispatcher')} on "
    title += counted(len(found.seeds), "seed") + level_of(found.confidence, len(found.seeds))
    means = [["", *(printable(label_of(name)) for name in shown)]]
    for label in found.values:
        means.append([printable(label), *(show_estimate(found.mean(label, m), m) for m in shown)])
    best = [show_estimate(found.ceiling[m], m) if m in found.ceiling else "" for m in shown]
    means.append(["ceiling: a courier at every source", *best])

    rows = []
    for later, earlier in found.pairs:
        for name in shown:
            pair = printable(f"{later} against {earlier}") if name == shown[0] else ""
            gap = show_estimate(found.difference(later, earlier, name), name, difference=True)
            rows.append([pair, printable(label_of(name)), gap, judged(found, later, earlier, name)])
    heading = "Differences on the same days"
    if len(found.pairs) > 1 and len(found.seeds) > 1:
        heading += f" (a metric's {len(found.pairs)} intervals hold together at {level})"
    failures = [f"{each.dispatcher}, seed {each.seed}: {each.error}" for each in found.failed]
    return paragraphs(
        printable(title),
        aligned(means),
        f"{heading}:\n{aligned(rows, left=4)}" if rows else "",
        list_failures(failures),
        list_notes([*found.notes, *gaps_in(found)]),
    )


def judged(found: Findings, later: str, earlier: str, metric: str) -> str:
    verdict = found.verdict(later, earlier, metric)
    if verdict in ("higher", "lower") and metric in _BETTER:
        return f"{verdict}: {'better' if verdict == _BETTER[metric] else 'worse'}"
    if verdict == "identical" and len(found.seeds) > 1:
        return "identical on every seed"
    return "not established: it could be chance" if verdict == "not established" else verdict


def gaps_in(found: Findings) -> list[str]:
    notes = []
    if len(found.seeds) == 1 and found.varies != "nothing":
        notes.append("One seed gives no interval. Ask for more.")
    for label, runs in found.values.items():
        notes += [f"{label}: {note}" for name in found.shown for note in undefined_note(runs, name)]
    return notes
