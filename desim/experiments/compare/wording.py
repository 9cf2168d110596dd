"""A comparison in words and tables."""

import numpy as np

from ...registry import BUILT_IN
from ...statistics.measures import CR, CTD, label_of, show_estimate
from ..account import Account, Cell, Table
from ..differences import service_in, standing, verdict_on
from ..phrases import counted, lacking_note, listed, sample_of, terms, undefined_note
from .findings import UNCHANGED, Findings

_MOST_PAIRS = 15
_MOST_VARIANTS_TOLD = _MOST_NAMED = 4
_CEILING = (
    "What would be delivered if a free courier stood at every source. No dispatcher has a higher "
    "CR, but one that drops long trips can have a lower CTD."
)


def account_of(found: Findings) -> Account:
    entries = [found.entry(label) for label in found.values]
    names = list(dict.fromkeys(entry.dispatcher for entry in entries))
    who = listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "dispatcher")
    if found.entries:
        who = f"{counted(len(found.variant_ceilings), 'variant')} with {who}"
    known = {label: BUILT_IN.get(label.partition(":")[0]) for label in found.values}
    meanings = found.about or {label: each.summary for label, each in known.items() if each}
    return Account(
        f"{found.scenario}: {who}",
        f"On {sample_of(len(found.seeds), found.days, found.confidence)}.",
        [*_lead(found), *found.doubts],
        tables_of(found),
        terms(meanings | {"ceiling": _CEILING}),
        failures_of(found),
        [*found.notes, *gaps_in(found)],
    )


def tables_of(found: Findings, ceilings: bool = True) -> list[Table]:
    means: list[list[Cell]] = [["", *map(label_of, found.compared)]]
    for label in found.values:
        means.append([label, *(show_estimate(found.mean(label, m), m) for m in found.compared)])
    others = [name for name, runs in found.variant_ceilings.items() if runs != found.ceiling_values]
    for variant in [UNCHANGED, *others] if ceilings else ():
        best = found.ceiling_of(variant)
        figures = (show_estimate(best[m], m) if m in best else "" for m in found.compared)
        means.append(["ceiling" if variant == UNCHANGED else f"ceiling of {variant}", *figures])
    if len(means) <= len(means[0]):  # The longer side goes down the page.
        means = list(map(list, zip(*means, strict=True)))
    if not (pairs := pairs_shown(found)):
        return [Table("means", "", means)]

    rows: list[list[Cell]] = [["", *(f"{later} against {earlier}" for later, earlier in pairs)]]
    for name in found.compared:
        rows.append([label_of(name), *(found.change(*pair, name).cell() for pair in pairs)])
    heading = "Differences on the same days"
    if len(found.pairs) > 1 and len(found.seeds) > 1:
        level = f"{found.confidence * 100:g}%"
        heading += f" (a metric's {len(found.pairs):,} intervals hold together at {level})"
    return [Table("means", "", means), Table("differences", heading, rows)]


def pairs_shown(found: Findings) -> list[tuple[str, str]]:
    """Of many pairs, those with the first dispatcher or the unchanged scenario."""
    if len(found.pairs) <= _MOST_PAIRS:
        return found.pairs
    return [
        (later, earlier)
        for later, earlier in found.pairs
        if earlier == found.dispatchers[0] or found.entry(later)[0] != found.entry(earlier)[0]
    ]


def failures_of(found: Findings) -> list[str]:
    days = dict(zip(found.seeds, found.days, strict=False))
    return [
        f"{label}, {days.get(seed, f'seed {seed}')}: {error}" for label, seed, error in found.failed
    ]


def gaps_in(found: Findings) -> list[str]:
    notes = lacking_note(found.compared)
    if len(found.seeds) == 1 and found.varies != "nothing":
        notes.append("One seed gives no interval. Ask for more.")
    elif any(c.verdict == "not established" for p in pairs_shown(found) for c in found.changes(*p)):
        notes.append("A difference that is not established could be chance.")
    for label, runs in found.values.items():
        notes += [f"{label}: {note}" for name in found.shown for note in undefined_note(runs, name)]
    return notes


def _lead(found: Findings) -> list[str]:
    rivals = [label for label in found.values if found.entry(label).variant == UNCHANGED]
    best, lead = rivals[0], []
    if len(rivals) > 1:
        best, paragraph = _among_dispatchers(found, rivals)
        lead.append(paragraph)
    variants = [later for later, earlier in found.pairs if earlier == best and later not in rivals]
    # Those that differ most come first.
    variants.sort(key=lambda label: -sum(abs(each.sign) for each in found.changes(label, best)))
    baseline = "the unchanged scenario"
    for label in variants[:_MOST_VARIANTS_TOLD]:
        lead.append(verdict_on(f"'{label}'", baseline, found.changes(label, best)))
    if untold := len(variants[_MOST_VARIANTS_TOLD:]):
        lead.append(f"The table has {counted(untold, 'more variant')}.")
    return lead


def _among_dispatchers(found: Findings, rivals: list[str]) -> tuple[str, str]:
    """The one with most wins, against the first named or, if it is the first, the next best."""
    wins = dict.fromkeys(rivals, 0)
    for later, earlier in found.pairs:
        if later in wins:
            won = standing(found.changes(later, earlier))
            wins[later], wins[earlier] = wins[later] + won, wins[earlier] - won

    def merit(label: str) -> tuple[float, ...]:
        means = [found.mean(label, CR).mean, -found.mean(label, CTD).mean]
        return wins[label], *np.nan_to_num(means, nan=-np.inf), rivals.index(label)

    best, second, *_ = sorted(rivals, key=merit, reverse=True)
    baseline = second if best == rivals[0] else rivals[0]
    paragraph = verdict_on(best, baseline, found.changes(best, baseline))
    if len(rivals) == 2:
        return best, paragraph
    if wins[best] == len(rivals) - 1:
        return best, f"Of the {len(rivals)}, {best} serves best. {paragraph}"
    if baseline != second:
        paragraph += f" Against {second}, {service_in(found.changes(best, second))}."
    return best, f"No dispatcher is shown to beat all the others. {paragraph}"
