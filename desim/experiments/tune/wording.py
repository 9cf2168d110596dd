"""A tuning in words and tables."""

from ...statistics.measures import headline_of, label_of, mean_of, noun_of, show, show_estimate
from ...statistics.targets import requirements, targets_text
from ..account import Account, Cell, Table
from ..compare.findings import UNCHANGED
from ..compare.wording import failures_of, gaps_in, tables_of
from ..differences import change_in, price_in, service_in
from ..phrases import counted, sample_of, terms
from ..variants import point_text, value_text
from .findings import TUNED, Findings

_TRIALS_SHOWN = 5


def account_of(found: Findings) -> Account:
    aim, fresh = found.aim, found.confirmation
    noun = noun_of(aim.metric).removeprefix("the ")
    title = f"{fresh.scenario}: the {'most' if aim.way > 0 else 'least'} {noun}"
    title += f", with {targets_text(aim.targets)}" if aim.targets else ""
    means, differences = tables_of(fresh, ceilings=False)
    sample = sample_of(len(fresh.seeds), fresh.days, fresh.confidence)
    heading = "On the same day" if _one_day(found) else f"Apart from the search, on {sample}"
    meanings = fresh.about | {UNCHANGED: "The starting point: the scenario as it was given."}
    notes = [note for note in fresh.notes if note not in found.notes]
    return Account(
        title,
        f"{counted(len(found.trials), 'trial')} and {counted(found.runs, 'run')} in all.",
        [" ".join(filter(None, [_gain(found), _targets(found), _advice(found)])), _price(found)],
        [Table("means", heading, means.rows), differences, _best_trials(found)],
        terms(meanings),
        failures_of(fresh),
        [*found.notes, *_failed_trials(found), *notes, *gaps_in(fresh)],
    )


def _one_day(found: Findings) -> bool:
    return found.confirmation.varies == "nothing" and len(found.confirmation.seeds) == 1


def _gain(found: Findings) -> str:
    gain, best = found.gain, f"The best of {counted(len(found.trials), 'trial')}"
    best, noun = f"{best} is {point_text(found.best)}.", noun_of(gain.metric)
    both = f"{show(gain.after, gain.metric)} against {show(gain.before, gain.metric)} at the start"
    if gain.verdict == "this day only":
        return f"{best} On this one day {change_in(gain)} ({both}); no other day confirms it."
    if gain.sign:
        return f"{best} On fresh days {change_in(gain)} ({both})."
    if gain.verdict == "not established":
        gap = show_estimate(gain.estimate, gain.metric, difference=True)
        return f"{best} No gain is established: on fresh days {noun} differs by {gap} ({both})."
    return f"{best} There is no gain: {noun} is {gain.verdict}."


def _targets(found: Findings) -> str:
    if not found.aim.targets:
        return ""
    runs, risk = found.confirmation.values[TUNED], 1 - found.confirmation.confidence
    start = "" if found.meets(UNCHANGED) else "the start misses"
    if not found.meets() and all(found.aim.shortfall(each.runs) for each in found.trials):
        return "No trial met the target, and this one came nearest: relax it, or widen the ranges."
    if not found.meets():
        return "It misses the target there" + (f", which {start} too." if start else ".")
    sure = all(each.assured(runs, risk) for each in requirements(found.aim.targets))
    doubt = "" if sure or _one_day(found) else ", though by less than chance could give"
    return f"It meets the target{doubt}" + (f"; {start} it." if start else ".")


def _advice(found: Findings) -> str:
    if not found.adopted:
        return "Keep the starting point: it is the scenario that is saved."
    return f"Run it with -d '{found.own_dispatchers[1]}'." if found.own_dispatchers else ""


def _price(found: Findings) -> str:
    changes = found.confirmation.changes(TUNED, UNCHANGED)
    others = [each for each in changes if each.metric != found.aim.metric or not found.improved]
    return f"Against the start, {service_in(changes)}. {price_in(others)}"


def _best_trials(found: Findings) -> Table:
    headline = headline_of([run for trial in found.trials for run in trial.runs])
    metrics = list(dict.fromkeys([found.aim.metric, *headline]))
    rows: list[list[Cell]] = [[*found.best, *map(label_of, metrics)]]
    for point, runs, _, _ in sorted(found.trials, key=lambda t: t.rank)[:_TRIALS_SHOWN]:
        means = (mean_of(runs, name) for name in metrics)
        rows.append([*map(value_text, point.values()), *map(show, means, metrics)])
    heading = "The best trials on the search's own few days"
    return Table("trials", heading, rows, len(found.best))


def _failed_trials(found: Findings) -> list[str]:
    errors = [trial.error for trial in found.trials if trial.error]
    return [f"{counted(len(errors), 'trial')} failed. The first: {errors[0]}"] if errors else []
