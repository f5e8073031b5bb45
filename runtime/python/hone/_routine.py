"""Turning a Python call into a routine's C parameters. The library checks them; this only fills them in."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

Json = dict[str, Any]


def is_array(value: object) -> bool:
    """Whether it is a `pyopencl.array.Array`."""
    return hasattr(value, "base_data")


@dataclass
class Axis:
    length: int
    step: int  # in elements


class Routine:
    """One routine in one precision, as `hone describe --json` gives it."""

    def __init__(self, described: Json, table: int) -> None:
        self.described, self.table = described, table
        self.name: str = described["name"]
        self.parameters: dict[str, Json] = {each["name"]: each for each in described["parameters"]}
        self.positional = [name for name, each in self.parameters.items() if each["kind"] not in ("choice", "integer")]

    def by_name(self, positional: tuple[Any, ...], named: Json) -> Json:
        if len(positional) > len(self.positional):
            raise TypeError(f"{self.name} takes only {', '.join(self.positional)} by position")
        given = dict(zip(self.positional, positional, strict=False))
        for name in named:
            if name in given:
                raise TypeError(f"{self.name} got {name} twice")
            if name not in self.parameters:
                raise TypeError(f"{self.name} has no parameter {name}; it has {', '.join(self.parameters)}")
        return given | named

    def arrays(self, given: Json) -> Json:
        return {name: value for name, value in given.items()
                if self.parameters[name]["kind"] == "buffer" and is_array(value)}

    def suits(self, given: Json) -> bool:
        """Whether the arrays' types name this precision."""
        elements = [(self.parameters[name]["element"], array) for name, array in self.arrays(given).items()]
        return bool(elements) and all(each["native"] and array.dtype == each["dtype"] for each, array in elements)

    def complete(self, given: Json) -> Json:
        """Every parameter: choices as C's integers, and the sizes and steps that the arrays imply."""
        self._check_kinds(given)
        values, arrays = dict(given), self.arrays(given)
        if "layout" in self.parameters and "layout" not in values:
            values["layout"] = "column" if any(self._is_column_major(*each) for each in arrays.items()) else "row"
        case = 0
        for name, each in self.parameters.items():
            if each["kind"] == "choice":
                index = self._index_of(each, values.get(name, each["values"][0]))
                case, values[name] = case * len(each["values"]) + index, each["first"] + index
        shapes = self.described["cases"][case]
        # Arrays that have all their axes go first, as they may tell the shape of those that are flat. Of those the
        # outputs do, as they tell how often an input is repeated.
        for name in sorted(arrays, key=lambda name: (arrays[name].ndim < len(shapes.get(name, ())),
                                                     not self.parameters[name]["written"])):
            self._place(name, arrays[name], shapes.get(name, [False]), values, given)
        for name, each in self.parameters.items():
            if "of" in each and name not in values and (name.endswith("_offset") or values.get(each["of"]) is None):
                values[name] = 0 if name.endswith(("_offset", "_stride")) else self._dense_step(each, shapes, values)
        missing = [name for name, each in self.parameters.items() if name not in values and each["kind"] != "buffer"]
        if missing:
            raise TypeError(f"{self.name} needs {', '.join(missing)}")
        return values

    def _check_kinds(self, given: Json) -> None:
        """An argument that is left out shifts the rest, and would otherwise show as a fault of their shapes."""
        for name, value in given.items():
            kind = self.parameters[name]["kind"]
            if kind in ("scalar", "host") and (value is None or is_array(value) or isinstance(value, str)):
                raise TypeError(f"{name} must be on the host, and numeric, not {type(value).__name__}; {self.name} "
                                f"takes {', '.join(self.positional)}")
            if kind == "integer" and not hasattr(value, "__index__"):
                raise TypeError(f"{name} must be an integer, not {type(value).__name__}")

    @staticmethod
    def _index_of(choice: Json, value: object) -> int:
        if value not in choice["values"]:
            raise ValueError(f"{choice['name']} is {value!r}, but must be one of {choice['values']}")
        return int(choice["values"].index(value))

    def _dense_step(self, step: Json, shapes: Json, values: Json) -> int:
        rows = shapes.get(step["of"], [1])[0] if self.parameters[step["of"]]["shape"] == "matrix" else 1
        return max(int(values.get(rows, 1) if isinstance(rows, str) else rows), 1)

    def _is_column_major(self, name: str, array: Any) -> bool:
        if self.parameters[name]["shape"] != "matrix" or array.ndim < 2:
            return False
        return bool(array.shape[-1] > 1 and array.strides[-1] != array.dtype.itemsize)

    def _axes(self, name: str, array: Any, values: Json) -> list[Axis]:
        """The fastest first."""
        element, itemsize = self.parameters[name]["element"], array.dtype.itemsize
        if array.dtype != element["dtype"] and not (array.dtype.kind == "V" and itemsize == element["bytes"]):
            raise TypeError(f"{name} holds {array.dtype}, but {self.name} in {self.described['precision']} takes "
                            f"{element['dtype'] if element['dtype'] != 'void' else element['opencl']}")
        if any(amount % itemsize for amount in array.strides) or array.offset % element["bytes"]:
            raise ValueError(f"{name} does not lie at whole elements of its buffer")
        axes = [Axis(length, step // itemsize) for length, step in zip(array.shape, array.strides, strict=True)][::-1]
        if itemsize != element["bytes"] or self.parameters[name]["shape"] == "array":
            if not array.flags.forc:
                raise ValueError(f"{name} must be contiguous")
            return [Axis(array.nbytes // element["bytes"], 1)]
        if "layout" in self.parameters:
            exchanged = values["layout"] != self.parameters["layout"]["first"]
        else:
            exchanged = not self.described["shipped"] and self._is_column_major(name, array)
        if exchanged and self.parameters[name]["shape"] == "matrix" and len(axes) > 1:
            axes[:2] = axes[1], axes[0]
        return axes

    def _place(self, name: str, array: Any, extents: list[Any], values: Json, given: Json) -> None:
        axes = self._axes(name, array, values)
        known: list[Any] = [values.get(each) if isinstance(each, str) else each or None for each in extents]
        is_flat = len(axes) == 1 < len(extents) and axes[0].step == 1 and None not in known
        if is_flat and (math.prod(known) == axes[0].length
                        or (math.prod(known) < axes[0].length and not given.keys().isdisjoint(extents))):
            axes = [Axis(length, math.prod(known[:axis])) for axis, length in enumerate(known)]
        if any(axis.length != 1 for axis in axes[len(extents):]):
            raise ValueError(f"{name} has {array.ndim} axes, but {self.name} takes {len(extents)}")
        axes = [*axes, *(Axis(1, 0) for _ in extents)][:len(extents)]
        buffer = self.parameters[name]
        fixed_axes = 2 if buffer["shape"] == "matrix" and f"{name}_outer_stride" not in self.parameters else 1
        for index, (axis, extent) in enumerate(zip(axes, extents, strict=True)):
            if index >= fixed_axes and axis.length == 1 and extent in values and not buffer["written"]:
                axis.length, axis.step = values[extent], 0  # as NumPy broadcasts
            self._bind_extent(name, axis, extent, values, given)
        self._bind_steps(name, array, axes, values)

    @staticmethod
    def _bind_extent(name: str, axis: Axis, extent: Any, values: Json, given: Json) -> None:
        """A size that the caller gives may take a part of the array."""
        length = values.setdefault(extent, axis.length) if isinstance(extent, str) else extent or axis.length
        if length > axis.length or (length < axis.length and extent not in given):
            what = f"{extent} is {length}" if isinstance(extent, str) else f"it must be {length}"
            raise ValueError(f"an axis of {name} has length {axis.length}, but {what}")
        axis.length = length

    def _bind_steps(self, name: str, array: Any, axes: list[Axis], values: Json) -> None:
        companions = [each for each, parameter in self.parameters.items() if parameter.get("of") == name]
        steps: list[str | None] = [each for each in companions if each != f"{name}_offset"]
        if not any(self.parameters[each]["c_type"] == "ptrdiff_t" for each in companions):
            steps.insert(0, None)  # only a vector's increment can step along the first axis
        dense, offset = 1, array.offset // self.parameters[name]["element"]["bytes"]
        for index in range(max(len(axes), len(steps))):
            axis = axes[index] if index < len(axes) else Axis(1, 0)
            parameter = steps[index] if index < len(steps) else None
            step = axis.step if axis.length > 1 and array.size else dense
            if parameter:
                values.setdefault(parameter, step)
            elif step != dense:
                raise ValueError(f"{name} has strides {array.strides}, which {self.name} cannot follow in this "
                                 "layout; make it contiguous, in the order of the other arrays")
            offset += min(step, 0) * (axis.length - 1)  # BLAS wants the lowest address
            dense = max(abs(step) * axis.length, 1)
        if f"{name}_offset" in companions:
            values.setdefault(f"{name}_offset", offset)
        elif offset:
            raise ValueError(f"{name} must start where its buffer does, as {self.name} takes no offset for it")

    def host_data(self, name: str, value: Any, values: Json) -> "np.ndarray[Any, Any]":
        """The bytes of a scalar, or of an array that the routine takes in host memory."""
        parameter = self.parameters[name]
        element = parameter.get("element", {"dtype": "uintp", "native": True})
        if np.iscomplexobj(value) and not element["dtype"].startswith("complex"):
            raise TypeError(f"{name} must be real")
        data = np.array(value, element["dtype"] if element["native"] else None, order="C", ndmin=1)
        if data.dtype.kind in "iu" and np.any(data != np.asarray(value)):
            raise ValueError(f"{name} must be whole, and fit {data.dtype}")
        if parameter["kind"] == "scalar":
            if element.get("opencl", "").endswith("3") and data.size == 3:
                data = np.append(data, data[:1])
            if data.nbytes != element["bytes"] or data.dtype.hasobject:
                raise TypeError(f"{name} must be one {element['opencl']}, of {element['bytes']} bytes")
        elif len(data) < (length := self._host_length(name, values)):
            raise ValueError(f"{name} has {len(data)} elements, but the call needs {length}")
        return data

    def _host_length(self, name: str, values: Json) -> int:
        extent = next((case[name][0] for case in self.described["cases"] if name in case), False)
        if extent is False:
            raise TypeError(f"the length of {name} is not one of the sizes, so it cannot be checked")
        return operator.index(values[extent] if isinstance(extent, str) else extent)
