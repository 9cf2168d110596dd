"""From features to tokens: choice of groups, standardisation and coordinate encodings."""

import math

import torch
from torch import Tensor, nn

from desim.learning.features import LIMIT

from .settings import Architecture

_OCTAVES = 4
_CELLS = 8  # along each side of the grid
_GRID_REACH = 2.0  # standard deviations from its centre to its edge
_LEAST_DEVIATION = 0.02


class Encoder(nn.Module):
    """A linear map of one kind's chosen features. Places are pairs of columns, and come first."""

    columns: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, kind: str, width: int, architecture: Architecture) -> None:
        super().__init__()
        groups = list(architecture.columns()[kind].values())
        columns = [at for at, group in enumerate(groups) if group in architecture.features]
        self.register_buffer("columns", torch.tensor(columns, dtype=torch.int64), persistent=False)
        self.register_buffer("mean", torch.zeros(len(columns)))
        self.register_buffer("deviation", torch.ones(len(columns)))
        self._axes = sum(groups[at] == "place" for at in columns)
        self._encoding = architecture.coordinates if self._axes else "linear"
        extra = {"fourier": self._axes * 2 * _OCTAVES, "grid": self._axes // 2 * _CELLS**2}
        inputs = len(columns) + extra.get(self._encoding, 0)
        bound = 1 / math.sqrt(max(1, inputs))
        self.weight = nn.Parameter(torch.empty(inputs, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(width).uniform_(-bound, bound))

    @torch.no_grad()
    def calibrate(self, features: Tensor, standardise: bool) -> None:
        """A feature that never varies here gets no weight, so it cannot mislead elsewhere."""
        if not len(features) or not len(self.columns):
            self.weight.zero_()
            return
        chosen = features[:, self.columns]
        deviation = chosen.std(0, correction=0)
        constant = deviation < 1e-5
        self.weight[: len(self.columns)][constant] = 0
        self.mean.copy_(torch.where(constant | standardise, chosen.mean(0), 0))
        self.deviation.copy_(
            deviation.clamp(min=_LEAST_DEVIATION) if standardise else torch.ones(1)
        )

    def forward(self, features: Tensor) -> Tensor:
        inputs = (features.index_select(1, self.columns) - self.mean) / self.deviation
        inputs = inputs.clamp(-LIMIT, LIMIT)
        if self._encoding != "linear":
            encode = _fourier if self._encoding == "fourier" else _grid
            inputs = torch.cat([inputs, encode(inputs[:, : self._axes])], 1)
        return torch.addmm(self.bias, inputs, self.weight)


def _fourier(axes: Tensor) -> Tensor:
    angles = (axes[:, :, None] * 2.0 ** torch.arange(_OCTAVES, device=axes.device)).flatten(1)
    return torch.cat([angles.sin(), angles.cos()], 1)


def _grid(axes: Tensor) -> Tensor:
    """The cell of each place, one-hot: with the linear map, a learned embedding for each cell."""
    steps = ((axes / _GRID_REACH + 1) * _CELLS / 2).long().clamp(0, _CELLS - 1)
    cells = steps[:, 0::2] * _CELLS + steps[:, 1::2]
    return nn.functional.one_hot(cells, _CELLS**2).flatten(1).float()
