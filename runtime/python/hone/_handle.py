"""The library's handle, for PyOpenCL."""

import ctypes
import functools
import operator
import os
import weakref
from collections.abc import Callable, Iterable
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any

from ._command import HoneError, run
from ._library import Table, Value, library, make_table, strings
from ._routine import Json, Routine, is_array

if TYPE_CHECKING:
    import pyopencl

DESCRIPTION_FORMAT = 1


def _describe(*words: str) -> Json:
    """This package and Hone are installed apart, so their versions may differ."""
    described: Json = run("describe", *words, "--precision", "all")
    if described["format"] != DESCRIPTION_FORMAT:
        raise HoneError("this package is older than the `hone` on the PATH; install the one that comes with it")
    return described


@functools.cache
def _shipped(name: str) -> list[Json]:
    routines: list[Json] = _describe(name)["routines"]
    return routines


class Handle:
    """Calls routines on a queue, as in `handle.gemm(1.0, a, b, 0.0, c)`. The options are those of `hone_open`."""

    def __init__(self, queue: "pyopencl.CommandQueue", **options: object) -> None:
        self.queue = queue
        self._routines: dict[str, list[Routine]] = {}
        self._tables: list[Table] = []
        self._pointer = c_void_p()
        listed = strings(*(str(word) for pair in options.items() for word in pair))
        status = library().hone_open(queue.context.int_ptr, queue.device.int_ptr, listed, byref(self._pointer))
        if status:
            given = f" with the options {options}" if options else ""
            raise HoneError(f"cannot open a handle{given}: {library().hone_status_text(status).decode()}")
        self._close = weakref.finalize(self, lambda pointer, tables: library().hone_close(pointer), self._pointer,
                                       self._tables)

    def close(self) -> None:
        """Frees its programs and scratch memory. Calls that are already enqueued still complete."""
        self._close()

    def __enter__(self) -> "Handle":  # noqa: PYI034 (Python 3.10 has no Self)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self, spec: str | os.PathLike[str], *, unverified: bool = False) -> None:
        """Adds the routines of a spec of yours, with the rows that `hone gen -o` would compile in."""
        flags = ["--no-verify"] if unverified else []
        described = _describe(os.path.abspath(spec), *flags)
        made: dict[tuple[str, ...], int] = {}
        for fields in described["tables"]:
            callees = [made.get(tuple(callee)) or self._shipped_table(*callee) for callee in fields["callees"]]
            self._tables.append(make_table(fields, callees))
            made[fields["kernel"], fields["precision"]] = ctypes.addressof(self._tables[-1])
        routines: dict[str, list[Routine]] = {}
        for each in described["routines"]:
            routine = Routine(each, made[each["spec"], each["precision"]])
            for name in {each["name"], each["prefix"] + each["name"]}:
                routines.setdefault(name, []).append(routine)
        self._routines |= routines

    def __getattr__(self, name: str) -> Callable[..., "pyopencl.Event"]:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            self._find(name)
        except HoneError as error:
            raise AttributeError(str(error)) from None
        return functools.partial(self.call, name)

    def call(self, routine: str, /, *positional: Any, precision: str | None = None,
             wait_for: "Iterable[pyopencl.Event] | None" = None, **named: Any) -> "pyopencl.Event":
        """Enqueues a routine. Its scalars and arrays may go by position; any C parameter may go by name."""
        import pyopencl

        chosen = self._in_precision(self._find(routine), precision, positional, named)
        values = chosen.complete(chosen.by_name(positional, named))
        arrays = chosen.arrays(values)
        waits = [*(wait_for or ()), *(event for array in arrays.values() for event in array.events)]
        event = pyopencl.Event.from_int_ptr(self._enqueue(chosen, values, waits), retain=False)
        # PyOpenCL's own operations wait for an array's events, so they neither read too soon nor overwrite an input.
        for array in arrays.values():
            array.add_event(event)
        return event

    def _enqueue(self, routine: Routine, values: Json, waits: "list[pyopencl.Event]") -> int:
        if not self._close.alive:
            raise HoneError("the handle is closed")
        kept = {name: routine.host_data(name, values[name], values) for name, each in routine.parameters.items()
                if each["kind"] in ("scalar", "host")}
        arguments = (Value * len(routine.parameters))(*(
            Value(0, kept[name].ctypes.data) if name in kept else self._value(each, values.get(name))
            for name, each in routine.parameters.items()))
        event = c_void_p()
        if library().hone_call(self._pointer, routine.table, routine.name.encode(), arguments, self.queue.int_ptr,
                               len(waits), (c_void_p * len(waits))(*(each.int_ptr for each in waits)), byref(event)):
            error = library().hone_last_error(self._pointer).contents
            raise HoneError(error.message.decode(errors="replace"), error.argument.decode())
        return event.value or 0

    @staticmethod
    def _value(parameter: Json, value: Any) -> Value:
        import pyopencl

        if parameter["kind"] != "buffer":
            if not -(1 << 63) <= operator.index(value) < 1 << 63:
                raise OverflowError(f"{parameter['name']} does not fit 64 bits")
            return Value(value, None)
        memory = value.base_data if is_array(value) else value
        if memory is not None and not isinstance(memory, pyopencl.MemoryObjectHolder):
            raise TypeError(f"{parameter['name']} must be a PyOpenCL array, buffer or image, "
                            f"not {type(memory).__name__}")
        return Value(0, None if memory is None else memory.int_ptr)

    def _find(self, name: str) -> list[Routine]:
        if name not in self._routines:
            self._routines[name] = [Routine(each, self._shipped_table(each["spec"], each["precision"]))
                                    for each in _shipped(name)]
        return self._routines[name]

    @staticmethod
    def _shipped_table(spec: str, precision: str) -> int:
        return int(library().hone_table_named(spec.encode(), precision.encode()) or 0)

    @staticmethod
    def _in_precision(routines: list[Routine], precision: str | None, positional: tuple[Any, ...],
                      named: Json) -> Routine:
        """A precision comes before those that are like it, so float32 arrays mean single and not tf32."""
        for each in routines:
            if each.described["precision"] == precision or (
                    not precision and (len(routines) == 1 or each.suits(each.by_name(positional, named)))):
                return each
        names = ", ".join(each.described["precision"] for each in routines)
        cause = f"there is no {routines[0].name} in {precision}" if precision else \
            f"the arrays' types suit no precision of {routines[0].name}"
        raise TypeError(f"{cause}; `precision` may be one of {names}")
