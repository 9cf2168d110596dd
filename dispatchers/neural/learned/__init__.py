"""The `learned` dispatcher: look-ahead matching, with costs corrected by learned values."""

from .dispatcher import Learned

__all__ = ["Learned"]
