"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class DesimError(Exception):
    """A fault in what the user supplied. The command line prints the message and exits with 2."""


class InputError(DesimError, ValueError):
    """A scenario, table, run folder or option that cannot be used."""


class DispatcherError(DesimError):
    """A dispatcher that cannot be loaded, or that crashed; its own exception is the cause."""


class IllegalAssignment(DispatcherError):
    """An assignment that breaks a rule of the scenario."""


class Terminated(SystemExit):
    """The process was told to stop. Any other exit from within a dispatcher is its crash."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice and, unless that is close, all of them."""
    known = sorted(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{close[0]}'?"
    guess = get_close_matches(word.lower(), known, n=1, cutoff=0.4)
    return (f"Did you mean '{guess[0]}'? " if guess else "") + f"Choose from: {', '.join(known)}."
