"""Scenario files with comments, for people to go on editing."""

import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

_WIDTH = 100
_NUMBER_LIST = re.compile(r"(?m)\[\n((?:    [-\d.e+]+,\n)+)\]")


def commented_toml(keys: Mapping[str, Any], comments: Mapping[str, str]) -> str:
    """`comments` go above their dotted keys or sections; that of "" heads the file."""
    lines, section = [*_comment(comments.get("", "")), ""], ""
    for line in _NUMBER_LIST.sub(_in_rows, tomli_w.dumps(keys)).split("\n"):
        if line.startswith("["):
            section = line.strip("[]") + "."
            lines += _comment(comments.get(section[:-1], ""))
        elif line:
            lines += _comment(comments.get(section + line.partition(" = ")[0], ""))
        lines.append(line)
    return "\n".join(lines)


def _comment(text: str) -> list[str]:
    printable = "".join(
        letter if letter.isprintable() or letter == "\n" else " " for letter in text
    )
    return [
        f"# {line}" for part in printable.split("\n") for line in textwrap.wrap(part, _WIDTH - 2)
    ]


def _in_rows(match: re.Match[str]) -> str:
    numbers = " ".join(match[1].split())
    rows = textwrap.fill(numbers, _WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"[\n{rows}\n]" if len(numbers) > 40 else f"[{numbers[:-1]}]"


def path_from(folder: Path, file: Path) -> str:
    """Relative if the two are near enough to be moved together."""
    file = file.parent.resolve() / file.name
    relative = (
        os.path.relpath(file, folder.resolve()) if folder.resolve().drive == file.drive else ""
    )
    return Path(relative if relative and relative.count("..") <= 1 else file).as_posix()
