"""Tunes OpenCL kernels with Hone, and calls its routines on PyOpenCL arrays. The manual is docs/python.md."""

from ._command import HoneError
from ._handle import Handle

__all__ = ["Handle", "HoneError"]
