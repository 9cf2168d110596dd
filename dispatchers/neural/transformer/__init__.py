"""The study's Transformer policy. Importing this package does not import torch."""

from ..extra import require
from .dispatcher import Transformer

require()

__all__ = ["Transformer"]
