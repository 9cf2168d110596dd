"""One self-contained HTML page about a run or an experiment."""

from .page import write_report

__all__ = ["write_report"]
