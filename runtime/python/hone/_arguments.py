"""A kernel's arguments, and how a spec declares and passes each."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._lua import Formula, Formulas, braces, key, literal

TYPES = {"b1": "uchar", "i1": "char", "i2": "short", "i4": "int", "i8": "long", "u1": "uchar", "u2": "ushort",
         "u4": "uint", "u8": "ulong", "f2": "half", "f4": "float", "f8": "double", "c8": "float2", "c16": "double2"}


@dataclass(frozen=True)
class Image:
    """Of the shape (height, width), (height, width, channels), or (depth, height, width, channels)."""

    pixels: NDArray[Any]
    normalized: bool = False


@dataclass(frozen=True)
class Sampler:
    normalized: bool = False
    addressing: str = "clamp_to_edge"
    filter: str = "nearest"


@dataclass(frozen=True)
class Scratch:
    """Global memory that the kernel uses as it likes, and that is not checked."""

    length: Formula
    dtype: DTypeLike = np.float32


@dataclass(frozen=True)
class Local:
    """A `local` pointer."""

    length: Formula
    dtype: DTypeLike = np.float32


def data_of(value: Any) -> NDArray[Any] | None:
    """The elements of an array or an image; None for anything else."""
    if isinstance(value, Image):
        return np.asarray(value.pixels)
    return value if isinstance(value, np.ndarray) and value.ndim else None


def type_of(dtype: np.dtype[Any]) -> str:
    if not dtype.fields:
        if dtype.str[1:] not in TYPES:
            raise TypeError(f"OpenCL has no type for {dtype}")
        return literal(TYPES[dtype.str[1:]])
    fields = []
    for offset, name in sorted((dtype.fields[name][1], name) for name in dtype.names or ()):
        own = dtype[name]
        count = [str(int(np.prod(own.shape)))] if own.shape else []
        fields.append(braces([literal(name), type_of(own.base), *count, f"offset = {offset}"]))
    return f'struct("record", {braces([*fields, f"bytes = {dtype.itemsize}"])})'


def declare(name: str, value: Any) -> str:
    """An array or an image."""
    if not isinstance(value, Image):
        return f"typed(array({literal(name)}, {value.size}), {type_of(value.dtype)})"
    pixels = np.asarray(value.pixels)
    if not 2 <= pixels.ndim <= 4 or pixels.dtype.str[1:] not in TYPES:
        raise ValueError(f"the image {name} must be an array of numbers with 2 to 4 axes")
    *extents, channels = pixels.shape if pixels.ndim > 2 else (*pixels.shape, 1)
    pixel = literal(TYPES[pixels.dtype.str[1:]] + (str(channels) if channels > 1 else ""))
    image = f"image{len(extents)}d({', '.join([literal(name), *map(str, reversed(extents))])})"
    return f"typed({image}, {'normalized ' * value.normalized}{pixel})"


def pass_value(name: str, value: Any, formulas: Formulas) -> str:
    """An entry in a launch's arguments. Scalars stand there, so that the store tells problems apart by them."""
    if data_of(value) is not None:
        return literal(name)
    if isinstance(value, Sampler):
        return f"sampler({literal(name)}, {literal(asdict(value))})"
    if isinstance(value, Scratch | Local):
        memory = f"typed(array({literal(name)}, {formulas.whole(value.length)}), {type_of(np.dtype(value.dtype))})"
        return f"{'scratch' if isinstance(value, Scratch) else 'local_memory'}({memory})"
    if isinstance(value, np.generic | np.ndarray):
        scalar = np.asarray(value)[()]
    elif isinstance(value, int | float | complex):
        scalar = np.array(value, {float: "f4", complex: "c8"}.get(type(value), "i4"))[()]
    else:
        raise TypeError(f"{name} must be a NumPy array or scalar, or one of Hone's arguments, not {type(value).__name__}")
    held = int(scalar) if scalar.dtype.kind == "b" else scalar
    return braces([f"{key(name)} = typed({literal(held)}, {type_of(scalar.dtype)})"])
