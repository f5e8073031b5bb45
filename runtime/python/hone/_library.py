"""libhone through ctypes. The structures are those of hone/runtime.h and hone/table.h."""

import ctypes
import functools
from ctypes import POINTER, Structure, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

from ._command import HoneError, program

SONAME = "libhone.so.0"
TABLE_FORMAT = 1
ROLES = ("row", "fallback", "candidate")


class Value(Structure):
    _fields_ = (("integer", c_int64), ("pointer", c_void_p))


class Error(Structure):
    _fields_ = (("status", c_int), ("opencl", c_int), ("argument", c_char_p), ("message", c_char_p))


class Row(Structure):
    _fields_ = (("role", c_int), ("device", c_char_p * 4), ("texts", c_char_p * 4),
                ("plan", POINTER(c_char_p)), ("source", POINTER(c_char_p)))


class Table(Structure):
    _fields_ = (("format", c_int), ("kernel", c_char_p), ("precision", c_char_p), ("hash", c_char_p),
                ("interface", POINTER(c_char_p)), ("rows", POINTER(Row)), ("row_count", c_size_t),
                ("callees", POINTER(c_void_p)))


FUNCTIONS: dict[str, tuple[Any, ...]] = {  # the result, and then the parameters
    "hone_open": (c_int, c_void_p, c_void_p, POINTER(c_char_p), POINTER(c_void_p)),
    "hone_close": (None, c_void_p),
    "hone_last_error": (POINTER(Error), c_void_p),
    "hone_status_text": (c_char_p, c_int),
    "hone_table_named": (c_void_p, c_char_p, c_char_p),
    "hone_call": (c_int, c_void_p, c_void_p, c_char_p, POINTER(Value), c_void_p, c_uint32, POINTER(c_void_p),
                  POINTER(c_void_p)),
}


@functools.cache
def library() -> ctypes.CDLL:
    """The one that belongs to the `hone` on the PATH, which may be in a build tree; or else the system's."""
    folder = program().parent
    beside = [*folder.glob(f".libs/{SONAME}"), *folder.parent.glob(f"lib*/{SONAME}"),
              *folder.parent.glob(f"lib/*/{SONAME}")]
    try:
        loaded = ctypes.CDLL(str(beside[0]) if beside else SONAME)
        for name, (result, *parameters) in FUNCTIONS.items():
            getattr(loaded, name).restype = result
            getattr(loaded, name).argtypes = parameters
    except (OSError, AttributeError) as error:
        raise HoneError(f"cannot load the library of Hone 0.2 or later: {error}") from None
    return loaded


def strings(*texts: str) -> "ctypes.Array[c_char_p]":
    """An array that ends with NULL."""
    return (c_char_p * (len(texts) + 1))(*(text.encode() for text in texts))


def make_table(fields: dict[str, Any], callees: list[int]) -> Table:
    """From what `hone describe --json` prints. The result keeps all that it points to alive, except the callees."""
    rows = (Row * len(fields["rows"]))(*(
        Row(ROLES.index(row["role"]), tuple(text.encode() for text in row["device"]),
            tuple(text.encode() for text in row["texts"]), strings(row["plan"]), strings(row["source"]))
        for row in fields["rows"]))
    return Table(TABLE_FORMAT, fields["kernel"].encode(), fields["precision"].encode(), fields["hash"].encode(),
                 strings(fields["interface"]), rows, len(rows), (c_void_p * (len(callees) + 1))(*callees))
