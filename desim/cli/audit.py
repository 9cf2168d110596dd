"""desim audit"""

import json

import typer

from ..display import printable
from .options import JsonOption, RunArgument


def audit(run: RunArgument, as_json: JsonOption = False) -> None:
    """Recheck a stored run against the rules. Exits with 1 if it breaks any."""
    from ..results.audit import audit

    findings = audit(run)
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings], indent=2))
    elif findings:
        print(f"{printable(run)} fails the audit.", *findings, sep="\n  ")
    else:
        print(f"{printable(run)} passes the audit.")
    if findings:
        raise typer.Exit(1)
