"""The look-ahead dispatcher."""

from .dispatcher import Lookahead

__all__ = ["Lookahead"]
