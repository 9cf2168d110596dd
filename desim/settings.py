"""Building blocks for the sections of a scenario file."""

from functools import partial
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)

from .errors import InputError, suggestion
from .units import Dimension, format_clock, parse_clock, parse_quantity


class Section(BaseModel):
    """A table of settings: strict about types, and helpful about misspelt keys."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise InputError(f"unknown key '{key}'. {cls._advice(str(key))}")
        return given

    @classmethod
    def _advice(cls, key: str) -> str:
        homes = [
            f"{name}.{key}"
            for name, field in cls.model_fields.items()
            if key in getattr(field.annotation, "model_fields", ())
        ]
        return (
            f"Did you mean {' or '.join(map(repr, homes))}?"
            if homes
            else suggestion(key, cls.model_fields)
        )


def _parser(dimension: Dimension) -> BeforeValidator:
    return BeforeValidator(partial(parse_quantity, dimension=dimension))


def _writer(unit: str) -> PlainSerializer:
    return PlainSerializer(lambda value: f"{value!r}".removesuffix(".0") + unit, return_type=str)


def _text(kind: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "format": kind})


Offset = Annotated[float, _parser("duration"), _writer("s"), _text("duration")]
Duration = Annotated[Offset, Field(ge=0)]
PositiveDuration = Annotated[Offset, Field(gt=0)]
Coordinate = Annotated[float, _parser("length"), _writer("m"), _text("length")]
Length = Annotated[Coordinate, Field(ge=0)]
_Velocity = Annotated[float, _parser("speed"), _writer("m/s"), _text("speed")]
Speed = Annotated[_Velocity, Field(gt=0)]
SpeedOrZero = Annotated[_Velocity, Field(ge=0)]
Rate = Annotated[float, _parser("rate"), _writer("/s"), _text("rate"), Field(ge=0)]
Clock = Annotated[
    float, BeforeValidator(parse_clock), PlainSerializer(format_clock), _text("time of day")
]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Factor = Annotated[float, Field(ge=0.01, le=100)]
HourlyFactors = Annotated[list[Factor], Field(min_length=24, max_length=24)]
Spread = Annotated[float, Field(ge=0, le=10)]


def key(default: Any, description: str) -> Any:
    return Field(default, description=description)
