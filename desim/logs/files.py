"""Text files and workbooks, brought into one form: UTF-8 text with one kind of line end."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import InputError, suggestion
from .settings import TableFile

MAX_ROWS = 5_000_000
MAX_CHARACTERS = 2_000_000_000
MAX_COLUMNS = 2_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# Added to every copy: the reader drops all after an unclosed quote, and then this is missing.
LAST_ROW = "\x02"

_HEAD_ROWS = 100
_FEWEST_COLUMNS = 4
_OTHER_FORMATS = {  # by how they begin
    "JSON": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{\[])',
    "XML or HTML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "a PDF": rb"%PDF-",
    "an SQLite database": rb"SQLite format",
    "Arrow or Feather": rb"ARROW1",
    "Parquet under another suffix": rb"PAR1",
    "a workbook or an archive under another suffix": rb"PK\x03\x04|\xd0\xcf\x11\xe0|\x1f\x8b",
}
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}  # of Excel's two calendars
_VALUE = re.compile(r"[-+−(]?[.,]?\d|.*\d:\d\d")


class Layout(NamedTuple):
    separator: str
    headers: list[str]  # empty texts in a file without a header
    rows_above: int  # titles and the header
    widest: int


def refuse_size(name: str) -> InputError:
    return InputError(
        f"{name} is too large: the limit is {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
        f"{MAX_CHARACTERS // 10**9} GB of text. Export a shorter period."
    )


def copy_as_text(path: Path, copy: Path, settings: TableFile, section: str) -> None:
    is_workbook = path.suffix.lower() in WORKBOOKS
    chunks = _sheet_text if is_workbook else _file_text
    lines = characters = 0
    with copy.open("w", encoding="utf-8", newline="") as out:
        for chunk in chunks(path, settings, section):
            lines, characters = lines + chunk.count("\n"), characters + len(chunk)
            if lines > MAX_ROWS + _HEAD_ROWS or characters > MAX_CHARACTERS:
                raise refuse_size(str(path))
            if chunk.startswith("\n") or "\n\n" in chunk:
                # The reader passes over empty lines, which would upset the row numbers.
                chunk = re.sub(r"(?m)^\n", " \n", chunk)
            out.write(chunk.replace("\0", ""))
        out.write(f"\n{LAST_ROW}\n")


def _file_text(path: Path, settings: TableFile, section: str) -> Iterator[str]:
    try:
        _refuse_other_formats(path)
        with io.TextIOWrapper(_open(path), settings.encoding or "utf-8-sig") as text:
            while chunk := text.read(1 << 22) + text.readline(1 << 22):
                yield chunk
    except UnicodeError:
        raise InputError(
            f"{path} is not {settings.encoding or 'UTF-8'} text. Save it as UTF-8, or set "
            f'{section}.encoding, for example to "cp1252" or "utf-16".'
        ) from None
    except LookupError:
        raise InputError(f"{section}.encoding: '{settings.encoding}' is no encoding.") from None
    except (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. Export it again.") from None


def _refuse_other_formats(path: Path) -> None:
    with _open(path) as file:
        head = file.read(200)
    for kind, beginning in _OTHER_FORMATS.items():
        if re.match(beginning, head):
            raise InputError(
                f"{path} is {kind}, which desim does not read. It reads tables, one row to an "
                "order or a shift: CSV (also .gz, .bz2, .xz, .zip), .parquet, .xlsx, .xls and "
                ".ods. Save it as one of those."
            )


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if len(names) != 1:
                raise InputError(f"{path} holds {len(names)} files. Unpack the one to be read.")
            return archive.open(names[0])
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    return openers.get(path.suffix.lower(), open)(path, "rb")


def _sheet_text(path: Path, settings: TableFile, section: str) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names, read = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
            if settings.sheet is None:
                widths = {name: read(name).width for name in names}
                names = [name for name in names if widths[name] >= _FEWEST_COLUMNS] or names[:1]
                if len(names) > 1:
                    raise InputError(
                        f"{path} has several sheets. Set {section}.sheet to one of: "
                        f"{', '.join(names)}."
                    )
            elif settings.sheet not in names:
                advice = suggestion(settings.sheet, names)
                raise InputError(f"{path} has no sheet '{settings.sheet}'. {advice}")
            rows = read(settings.sheet or names[0]).to_python(False)
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable workbook: {error}. Save it again.") from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_typed, row) for row in rows)
    yield text.getvalue()


def as_typed(cell: Any) -> Any:
    """A cell as a person would write it. Excel hands 25:30 over as a duration, or as 1900-01-01."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, date) and cell.year in _DAY_ZERO:
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        cell = moment.replace(tzinfo=None) - _DAY_ZERO[cell.year]
    if isinstance(cell, timedelta) and cell >= timedelta():
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return cell


def find_layout(copy: Path, name: str, has_header: bool | None) -> Layout:
    with copy.open(encoding="utf-8") as text:
        lines = [line for line in islice(text, _HEAD_ROWS) if line != f"{LAST_ROW}\n"]
    try:
        # Commas come last, since they may be decimal marks between other separators.
        splits = {
            separator: list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            for separator in "\t;|,"
        }
    except csv.Error as error:
        raise InputError(f"{name} is not a table: {error}. Look for an unclosed quote.") from None
    separator = max(splits, key=lambda s: sum(len(row) >= _FEWEST_COLUMNS for row in splits[s]))
    if not any(len(row) >= _FEWEST_COLUMNS for row in splits[separator]):
        separator = max(splits, key=lambda s: sum(map(len, splits[s])))
    rows = [[cell.strip() for cell in row] for row in splits[separator]]
    widths = Counter(len(row) for row in rows if any(row))
    if not widths:
        raise InputError(f"{name} is empty. It needs at least a header row.")
    if max(widths) > MAX_COLUMNS:
        raise refuse_size(name)
    header = None if has_header is False else _header_row(rows, required=bool(has_header))
    if header is None:
        return Layout(separator, [""] * widths.most_common(1)[0][0], 0, max(widths))
    return Layout(separator, rows[header], header + 1, max(widths))


def _header_row(rows: list[list[str]], required: bool) -> int | None:
    """The row with the most names above the first row of values; the rows before are titles."""
    values = [sum(bool(_VALUE.match(cell)) for cell in row) for row in rows]
    first_data = next((i for i, count in enumerate(values) if count >= 3), len(rows))
    names = [len(set(row) - {""}) - values[i] for i, row in enumerate(rows[:first_data])]
    # A table whose places go by id, or a matrix, has fewer columns than others.
    fewest = min(_FEWEST_COLUMNS, max(map(len, rows)))
    if names and (max(names) >= fewest or first_data == len(rows)):
        return names.index(max(names))
    return next(i for i, row in enumerate(rows) if any(row)) if required else None
