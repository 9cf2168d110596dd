"""The errors that users are meant to read."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class DesimError(Exception):
    """A fault in what the user supplied. The command line prints the message and exits with 2."""


class InputError(DesimError, ValueError):
    """A scenario, table, run folder or option that cannot be used."""


class DispatcherError(DesimError):
    """A dispatcher that cannot be loaded, or that crashed; its own exception is the cause."""


class IllegalAssignment(DispatcherError):
    """An assignment that breaks a rule of the scenario."""


class ProcessError(DesimError):
    """A user's process that cannot be loaded, that crashed, or that did what the model forbids."""


class Terminated(SystemExit):
    """The process was told to stop. Any other exit from within a dispatcher is its crash."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice and, unless that is close, all of them."""
    known = sorted(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{close[0]}'?"
    guess = get_close_matches(word.lower(), known, n=1, cutoff=0.4)
    return (f"Did you mean '{guess[0]}'? " if guess else "") + f"Choose from: {', '.join(known)}."


def describe_crash(error: BaseException) -> str:
    """The exception, and the last line of the user's own code that it passed."""
    if isinstance(error, Terminated):
        raise error
    frames = traceback.extract_tb(error.__traceback__)[1:]
    ours = str(Path(__file__).parent)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith((ours, "<")) and "-packages" not in frame.filename
    ]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    if isinstance(error, SystemExit):
        return f"it called exit({'' if error.code is None else repr(error.code)}){where}"
    kind = "" if isinstance(error, DesimError) else f"{type(error).__name__}: "
    return f"{kind}{error}{where}"
