"""Tunes OpenCL kernels with Hone, and calls its routines on PyOpenCL arrays. The manual is docs/python.md."""

from ._arguments import Image, Local, Sampler, Scratch
from ._command import HoneError
from ._handle import Handle
from ._tune import Result, tune

__all__ = ["Handle", "HoneError", "Image", "Local", "Result", "Sampler", "Scratch", "tune"]
