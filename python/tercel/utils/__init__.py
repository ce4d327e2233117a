"""For programs that were written against Ultralytics. Of its `utils`, Tercel has `plotting`."""

from .._absent import absent_from
from . import plotting

__all__ = ["plotting"]

__getattr__ = absent_from(__name__)
