"""What a scenario says about its tables: how each file is laid out, and which rows to use."""

import datetime
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from ..errors import InputError
from ..settings import Length, Section
from .dates import YEARS

LAST_DAY_NUMBER = 3000
MOST_OPEN_CLAIMS = 1000


def _check_column(given: Any) -> Any:
    parts = given if isinstance(given, list) and 2 <= len(given) <= 4 else [given]
    if not all(isinstance(part, str) or (type(part) is int and part >= 1) for part in parts):
        raise InputError(
            f"{given!r} names no column. Give a header, a position counted from 1, "
            'or a date and a time column such as ["date", "time"].'
        )
    return given


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f'\'{name}\' is not a time zone. Write one such as "America/Bogota" or "UTC".'
        ) from None
    return name


def _as_day(given: Any) -> str | int:
    if type(given) is int and 0 <= given <= LAST_DAY_NUMBER:
        return given
    try:
        return datetime.date.fromisoformat(str(given).strip()).isoformat()
    except ValueError:
        raise InputError(f"'{given}' is not a day. Write one such as \"2024-03-05\".") from None


def parse_moment(text: str) -> datetime.datetime | datetime.time:
    """A bound of the window: a time of day, or a date with or without a time."""
    try:
        if ":" in text[:3]:
            padded = text if text[2] == ":" else "0" + text
            return datetime.time.fromisoformat("00:00" if padded == "24:00" else padded)
        return datetime.datetime.fromisoformat(text)
    except (ValueError, IndexError):
        raise InputError(
            f'\'{text}\' is not a time. Write one such as "17:30" or "2024-03-05 17:30".'
        ) from None


def _as_moment(given: Any) -> str:
    text = str(given).strip()
    parse_moment(text)
    return text


def _as_time_of_day(given: Any) -> str:
    if not isinstance(parse_moment(str(given).strip()), datetime.time):
        raise InputError(f"'{given}' is not a time of day. Write one such as \"04:00\".")
    return str(given).strip()


class Range(Section):
    min: float | None = Field(None, description="The least number that matches.")
    max: float | None = Field(None, description="The greatest number that matches.")


def _check_wanted(given: Any) -> Any:
    if isinstance(given, dict):
        return Range.model_validate(given)
    values = given if isinstance(given, list) else [given]
    if not isinstance(given, Range) and not all(isinstance(v, str | int | float) for v in values):
        raise InputError(
            f"{given!r} matches no cell. Give a text in quotes, a number, a list of those, "
            "or { min = 1, max = 5 }."
        )
    return given


Wanted = Annotated[
    Any,
    BeforeValidator(_check_wanted),
    WithJsonSchema({"type": "string", "format": "value, list or `{ min, max }`"}),
]
Zone = Annotated[str, AfterValidator(_check_zone)]
Column = Annotated[str | int | list[str | int], BeforeValidator(_check_column)]
Moment = Annotated[str, BeforeValidator(_as_moment)]


class TableFile(Section):
    """Where a table is, and how to read it."""

    file: str | None = Field(None, description="A CSV (may be compressed), Parquet or Excel file.")
    columns: dict[str, Column] | None = Field(
        None,
        description="For each of desim's columns: a header, a position from 1, or [date, "
        "time] headers.",
    )
    ignore: list[str] | None = Field(
        None, description="Headers to leave unread although they look like desim's columns."
    )
    where: dict[str, Wanted] | None = Field(
        None, description="Use only the rows that match under each of these headers."
    )
    unless: dict[str, Wanted] | None = Field(
        None, description="Leave out the rows that match under any of these headers."
    )
    one_per_id: Literal["first", "last"] | None = Field(
        None, description="Which row to use of those that share an `id`. Default: repeats are bad."
    )
    after_created: list[str] | None = Field(
        None,
        description="Time columns, such as `ready`, "
        "that the file gives as durations after `created`.",
    )
    after_previous: list[str] | None = Field(
        None, description="Observed times that it gives as durations after the stage before."
    )
    keep: Annotated[list[str], Field(max_length=200)] | None = Field(
        None, description="Other headers, such as rain, whose columns go into the results."
    )
    unplaced: bool | None = Field(
        None, description="The couriers' table has no places: they start at sampled sources."
    )
    sheet: str | None = Field(
        None, description="A workbook's sheet. Default: the only one with four columns or more."
    )
    header: bool | None = Field(
        None, description="Whether a row names the columns. Default: told from the cells."
    )
    encoding: str | None = Field(
        None, description='A text file\'s encoding, such as "cp1252". Default: UTF-8.'
    )
    decimal: Literal[".", ","] | None = Field(
        None,
        description="The decimal mark. It is needed only if all marked numbers are like 1,200.",
    )
    time_unit: Literal["s", "ms", "min", "h", "spreadsheet"] | None = Field(
        None,
        description="The unit of times that are bare numbers. Spreadsheets count days. "
        "Default: seconds.",
    )
    written_in: Zone | None = Field(
        None,
        description='The zone of dated times without an offset, such as "UTC". '
        "Default: `log.time_zone`.",
    )
    duration_unit: Literal["s", "ms", "min", "h"] | None = Field(
        None, description="The unit of durations that are bare numbers. Default: seconds."
    )
    length_unit: Literal["m", "km", "mi", "ft"] | None = Field(
        None, description="The unit of `range`, and of x and y without a `crs`. Default: metres."
    )
    speed_unit: Literal["m/s", "km/h", "mph"] | None = Field(
        None, description="The unit of speeds that are bare numbers. Default: m/s."
    )

    @property
    def filtered(self) -> list[str]:
        """The headers by which rows are chosen."""
        return [*(self.where or ()), *(self.unless or ())]


class Box(Section):
    """An area in degrees, or in metres when the tables are not on the globe."""

    west: float = Field(description="The least x or longitude.")
    south: float = Field(description="The least y or latitude.")
    east: float = Field(description="The greatest x or longitude.")
    north: float = Field(description="The greatest y or latitude.")

    @model_validator(mode="after")
    def _has_extent(self) -> Self:
        if self.west >= self.east or self.south >= self.north:
            raise InputError("west must be less than east, and south less than north.")
        return self


class LogSettings(Section):
    """How to understand the tables' times and places, and which of their rows to use."""

    crs: str | None = Field(
        None,
        description='The coordinate system of x and y, such as "EPSG:32618". '
        "Default: plain metres.",
    )
    degree_scale: Annotated[float, Field(gt=0)] | None = Field(
        None, description="For degrees stored as whole numbers: 1e6 if 31200000 is 31.2."
    )
    time_zone: Zone | None = Field(
        None, description='The city\'s time zone, such as "America/Bogota".'
    )
    date_order: Literal["day-first", "month-first", "year-first"] | None = Field(
        None, description="How to read 03/04/2024. Default: the order that fits most dates."
    )
    year: Annotated[int, Field(ge=YEARS.start, lt=YEARS.stop)] | None = Field(
        None,
        description="The first day's year, for dates such as 07-14. "
        "January after December is in the next.",
    )
    day_starts: Annotated[str, BeforeValidator(_as_time_of_day)] | None = Field(
        None,
        description='When the working day begins, such as "04:00". '
        "Earlier times belong to the day before.",
    )
    day: Annotated[str | int, BeforeValidator(_as_day)] | None = Field(
        None, description="Use this day alone: a date, or its number if the log numbers its days."
    )
    start: Moment | None = Field(
        None,
        description="Use claims created from this time of day, or date and time. Shifts under "
        "way begin then.",
    )
    end: Moment | None = Field(None, description="Use claims created before this time.")
    area: Box | None = Field(None, description="Use only the rows that lie wholly within this box.")
    radius: Length | None = Field(
        None,
        description="Rows farther from the city's centre are bad. "
        "Default: 80km; no limit in plain metres.",
    )
    skip_bad_rows: bool = Field(False, description="List bad rows and go on without them.")


def without_layout(section: Mapping[str, Any]) -> dict[str, Any]:
    """A section's keys, less those that say where its table is and how to read it."""
    return {key: value for key, value in section.items() if key not in TableFile.model_fields}
