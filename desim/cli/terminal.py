"""Progress bars, and keeping standard output for results."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

_COMPILING = "Compiling, on first use only (up to 20 seconds)"
_PLAIN_SIGNS = {
    "≥": ">=",
    "≤": "<=",
    "±": "+/-",
    "−": "-",
    "×": "x",
    "…": "...",
    "→": "to",
}
PLAINER = "desim-plainer"  # what a stream does with signs that its encoding lacks


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(str.maketrans(_PLAIN_SIGNS))
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(PLAINER, _plainer)


@contextmanager
def progress_bar(label: str, animated: bool = True) -> Iterator[Callable[[float], None] | None]:
    """Gives a function to call with the share that is done, or None if nobody is watching.

    Unless `animated`, it is drawn by those calls and starts no thread, so the process can fork.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from ..compiled import while_compiling

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console, shared = Console(stderr=True), sys.stdout.isatty()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=shared, auto_refresh=animated
    ) as bar:
        task = bar.add_task(label, total=None)
        with while_compiling(lambda: bar.update(task, description=_COMPILING, refresh=True)):
            yield lambda share: bar.update(
                task, description=label, completed=share, total=1.0, refresh=not animated
            )


@contextmanager
def stdout_reserved(wanted: bool = True) -> Iterator[None]:
    """Meanwhile, whatever is printed goes to standard error, also from C or a child process."""
    if not wanted:
        yield
        return
    real = sys.stdout
    real.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        real.flush()
        os.dup2(kept, 1)
        os.close(kept)
