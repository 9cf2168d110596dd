"""One self-contained HTML page about a run or a comparison, with a replay."""

from .page import write_report

__all__ = ["write_report"]
