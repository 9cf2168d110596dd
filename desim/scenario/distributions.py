"""A quantity that is a constant, a SciPy distribution, or a mixture of those."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Annotated, Any, Generic, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from ..errors import InputError, suggestion
from ..settings import Coordinate, Offset, Section
from .draws import choose, stream

Unit = TypeVar("Unit", bound=float)
_EVERYDAY_NAMES = {"normal": "norm", "exponential": "expon", "lognormal": "lognorm"}
_MEAN_SAMPLE = 200_000
# The usual ones with their number of shapes, drawn just as SciPy draws them. Loading scipy.stats
# would take longer than several runs.
_DIRECT: dict[str, tuple[int, Callable[..., np.ndarray]]] = {
    "norm": (0, lambda rng, count: rng.standard_normal(count)),
    "expon": (0, lambda rng, count: rng.standard_exponential(count)),
    "uniform": (0, lambda rng, count: rng.uniform(0.0, 1.0, count)),
    "gamma": (1, lambda rng, count, shape: rng.standard_gamma(shape, count)),
    "lognorm": (1, lambda rng, count, shape: np.exp(shape * rng.standard_normal(count))),
}


class Part(Section, Generic[Unit]):
    value: Unit | None = Field(None, description="A constant. The bare value means the same.")
    distribution: str | None = Field(
        None, description="A name from `scipy.stats`, such as `lognorm` or `expon`."
    )
    shape: float | list[float] | None = Field(None, description="Its shape parameters, in order.")
    loc: Unit | None = Field(None, description="SciPy's `loc`: a shift.")
    scale: Unit | None = Field(
        None, description="SciPy's `scale`: the median of a `lognorm`, or the width of a `uniform`."
    )
    min: Unit | None = Field(None, description="Smaller draws become this. Default: 0.")
    max: Unit | None = Field(None, description="Larger draws become this.")
    share: Annotated[float, Field(gt=0)] | None = Field(
        None, description="Its weight within a `mix`."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        kinds = [self.value, self.distribution, getattr(self, "mix", None)]
        if sum(kind is not None for kind in kinds) != 1:
            raise InputError("give just one of a value, a `distribution` and a `mix`.")
        if min(self.value or 0, self.min or 0, self.max or 0) < 0:
            raise InputError("it cannot be negative.")
        if self.max is not None and self.max < (self.min or 0):
            raise InputError("`max` is less than `min`.")
        if self.distribution is not None:
            _check_parameters(self.distribution, self._shapes(), self.scale)
        elif (self.shape, self.loc, self.scale) != (None, None, None):
            raise InputError("`shape`, `loc` and `scale` need a `distribution`.")
        return self

    def _shapes(self) -> tuple[float, ...]:
        return () if self.shape is None else tuple(np.atleast_1d(self.shape).tolist())

    def _raw(self, seed: int, name: str, count: int) -> np.ndarray:
        if self.distribution is None:
            return np.full(count, self.value, float)
        standard = _standard_draws(self.distribution, self._shapes(), count, stream(seed, name))
        return (self.loc or 0.0) + (1.0 if self.scale is None else self.scale) * standard

    def draw(self, seed: int, name: str, count: int) -> np.ndarray:
        return np.clip(self._raw(seed, name, count), self.min or 0.0, self.max)


class Distribution(Part[Unit], Generic[Unit]):
    mix: Annotated[list[Part[Unit]], Field(min_length=1)] | None = Field(
        None, description="Parts, each drawn in proportion to its `share`."
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_value(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Part) else {"value": given}

    def _raw(self, seed: int, name: str, count: int) -> np.ndarray:
        if self.mix is None:
            return super()._raw(seed, name, count)
        parts = [part.draw(seed, f"{name}/{at}", count) for at, part in enumerate(self.mix)]
        chosen = choose(seed, name, [part.share or 1.0 for part in self.mix], count)
        return np.array(parts)[chosen, np.arange(count)]

    def draw_one(self, rng: np.random.Generator) -> float:
        """The quantile at the next number of `rng`, so that draws stay paired between variants.

        It comes from a fixed sample: SciPy takes as long for one draw as for thousands.
        """
        sample = _sorted_sample(type(self), self.model_dump_json(exclude_none=True))
        return sample.item(int(rng.random() * len(sample)))

    def mean(self) -> float:
        """From a fixed sample, which needs no formula for limits and mixtures."""
        if self.value is not None:
            return float(self.draw(0, "mean", 1)[0])
        return _sample_mean(type(self), self.model_dump_json(exclude_none=True))


Durations = Distribution[Offset]
Lengths = Distribution[Coordinate]
Numbers = Distribution[float]


@lru_cache(32)
def _sorted_sample(kind: type[Distribution[Any]], settings: str) -> np.ndarray:
    return np.sort(kind.model_validate_json(settings).draw(0, "quantiles", _MEAN_SAMPLE))


@cache
def _sample_mean(kind: type[Distribution[Any]], settings: str) -> float:
    return float(kind.model_validate_json(settings).draw(0, "mean", _MEAN_SAMPLE).mean())


@cache
def _family(name: str) -> Any:
    from scipy import stats

    kinds = stats.rv_continuous | stats.rv_discrete
    families = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    families |= {everyday: families[key] for everyday, key in _EVERYDAY_NAMES.items()}
    if name not in families:
        raise InputError(f"'{name}' is not a SciPy distribution. {suggestion(name, families)}")
    return families[name]


def _direct(name: str, shapes: tuple[float, ...]) -> Callable[..., np.ndarray] | None:
    count, draw = _DIRECT.get(_EVERYDAY_NAMES.get(name, name), (0, None))
    return draw if len(shapes) == count and min(shapes, default=1) > 0 else None


def _standard_draws(
    name: str, shapes: tuple[float, ...], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Settings are floats, but SciPy wants integers for counts, such as the trials of `binom`."""
    if draw := _direct(name, shapes):
        return draw(rng, count, *shapes)
    family = _family(name)
    counts = not hasattr(family, "pdf") or name == "irwinhall"
    given = [int(shape) if counts and shape.is_integer() else shape for shape in shapes]
    return family.rvs(*given, size=count, random_state=rng)


def _can_draw(name: str, shapes: tuple[float, ...]) -> bool:
    try:
        with np.errstate(all="ignore"):
            return not np.isnan(_standard_draws(name, shapes, 2, stream(0, "trial"))).any()
    except (ArithmeticError, IndexError, RuntimeError, TypeError, ValueError):
        return False


@cache
def _check_parameters(name: str, shapes: tuple[float, ...], scale: float | None) -> None:
    if _direct(name, shapes) and scale is not None and scale > 0:
        return
    family = _family(name)
    if len(shapes) != family.numargs:
        wanted = f"`shape` with the value of {family.shapes}" if family.numargs else "no `shape`"
        raise InputError(f"'{name}' takes {wanted}.")
    if not _can_draw(name, shapes):
        raise InputError(f"{list(shapes)} is not a valid `shape` ({family.shapes}) for '{name}'.")
    if scale is None and hasattr(family, "pdf"):
        raise InputError(f"'{name}' needs a `scale`, which also gives it its unit.")
    if scale is not None and scale <= 0:
        raise InputError("`scale` must be above 0.")
