"""Writing the spec for one call of `tune`, and the files beside it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Image, data_of, declare, pass_value
from ._lua import Formula, Formulas, Value, braces, key, literal

FIRST_LINE = "-- Written by hone.tune, which replaces this file for as long as it has this line.\n"


@dataclass
class Spec:
    source: str | Path  # the OpenCL, or its file
    kernel: str
    arguments: Mapping[str, Any]
    answers: Mapping[str, NDArray[Any]] | None  # without them, any array may be written
    parameters: Mapping[str, Sequence[Value]]
    constraints: Iterable[Formula]
    size: Sequence[Formula]
    group: Sequence[Formula]
    tile: Sequence[Formula]
    tolerance: float | Mapping[str, float] | None

    def write(self, path: Path) -> None:
        if path.exists() and not path.read_bytes().startswith(FIRST_LINE.encode()):
            raise FileExistsError(f"{path} was not written by hone.tune, so it is not replaced")
        text = self._text(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(self.source, str):
            path.with_suffix(".kernel.cl").write_text(self.source, "utf-8", "surrogateescape")
        for name, value in self.arguments.items():
            data = data_of(value)
            if data is not None:
                # A kernel sees an array's memory, in whichever order that is.
                flip = not isinstance(value, Image) and data.flags.fnc
                for role, saved in (("", data), (".answer", (self.answers or {}).get(name))):
                    if saved is not None:
                        np.save(path.with_suffix(f".{name}{role}.npy"), np.ascontiguousarray(saved.T if flip else saved))
        path.write_text(text, "ascii")

    def _text(self, path: Path) -> str:
        formulas = Formulas(self.parameters)
        source = path.with_suffix(".kernel.cl").name if isinstance(self.source, str) else \
            os.path.relpath(self.source.resolve(), path.parent.resolve())
        arrays = [name for name, value in self.arguments.items() if data_of(value) is not None]
        groups = [f"ceil_div({formulas.whole(size)}, {formulas.whole(tile)})"
                  for size, tile in zip(self.size, self.tile, strict=True)]
        launch = [f"kernel = {literal(self.kernel)}",
                  f"group = {braces([formulas.whole(each) for each in self.group])}", f"groups = {braces(groups)}",
                  f"arguments = {braces([pass_value(*each, formulas) for each in self.arguments.items()])}"]
        fields = [
            "sizes = {}",
            "arguments = " + _block([self._declare(name, path) for name in arrays], 2),
            f"source = {literal(source)}",
            "parameters = " + _block([f"{key(name)} = {literal(values)}" for name, values in self.parameters.items()], 2),
            "constraints = " + _block([f"function(p) return {formulas.condition(each)} end"
                                       for each in self.constraints], 2),
            f"launch = function(p)\n    return {_block(launch, 3)}\n  end",
        ]
        if self.answers:
            fields.append("reference = " + _block([f"{key(name)} = {_file(path, name + '.answer')}"
                                                   for name in self.answers], 2))
        if self.tolerance is not None:
            fields.append(f"tolerance = {literal(self.tolerance)}")
        tables = f"local tables = {_block(formulas.tables, 1)}\n\n" if formulas.tables else ""
        return f"{FIRST_LINE}{tables}return {_block(fields, 1)}\n"

    def _declare(self, name: str, path: Path) -> str:
        value = self.arguments[name]
        filled = f"filled({declare(name, value)}, {_file(path, name)})"
        if isinstance(value, Image) and name in (self.answers or ()):
            return f"output({declare(name, value)})"
        return f"inout({filled})" if self.answers is None or name in self.answers else filled


def _file(spec: Path, name: str) -> str:
    return f"from_file {literal(spec.with_suffix(f'.{name}.npy').name)}"


def _block(items: list[str], depth: int) -> str:
    return "{\n" + "".join(f"{'  ' * depth}{item},\n" for item in items) + "  " * (depth - 1) + "}" if items else "{}"
