"""The study's Transformer policy. Importing this package does not import torch."""

from .dispatcher import Transformer

__all__ = ["Transformer"]
