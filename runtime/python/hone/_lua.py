"""Python's values and formulas as Lua. Whatever text a user gives goes through `literal`, and so stays text."""

import ast
import inspect
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

Value = int | float | str | bool
Formula = int | str | Callable[..., Any]

MOST_COMBINATIONS = 200_000
KEYWORDS = frozenset(("and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
                      "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while"))
ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
COMPARISONS = {ast.Eq: "==", ast.NotEq: "~=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def is_name(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) is not None


def key(name: str) -> str:
    return name if is_name(name) and name not in KEYWORDS else f"[{literal(name)}]"


def literal(value: Any) -> str:
    if isinstance(value, np.void) and value.dtype.names:
        return literal({name: value[name] for name in value.dtype.names})
    if isinstance(value, np.ndarray | np.generic):
        return literal(list(value.ravel()) if value.ndim else value.item())
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        if not -(1 << 63) <= value < 1 << 64:
            raise OverflowError(f"{value} does not fit 64 bits")
        return str(value) if abs(value) < 1 << 63 else hex(value % (1 << 64))
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else {math.inf: "math.huge", -math.inf: "-math.huge"}.get(value, "0/0")
    if isinstance(value, complex):
        return literal([value.real, value.imag])
    if isinstance(value, str):
        escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03d" % byte[0][0], value.encode(errors="surrogateescape"))
        return f'"{escaped.decode()}"'
    if isinstance(value, Mapping):
        return braces([f"{key(name)} = {literal(item)}" for name, item in value.items()])
    if isinstance(value, list | tuple):
        return braces([literal(item) for item in value])
    raise TypeError(f"a spec cannot hold {value!r}")


def braces(items: Sequence[str]) -> str:
    return "{ " + ", ".join(items) + " }" if items else "{}"


class _Untranslatable(Exception):
    pass


class _Watched(Mapping[str, Value]):
    """A configuration that notes which of its parameters are read."""

    def __init__(self, values: Mapping[str, Value], read: set[str]) -> None:
        self._values, self._read = values, read

    def __getitem__(self, name: str) -> Value:
        value = self._values[name]
        self._read.add(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Formulas:
    """Functions of the parameters, as expressions of Lua's `p`. Plain arithmetic is translated. Anything else is
    evaluated here, for each combination of the parameters that it reads, and written as a table."""

    def __init__(self, parameters: Mapping[str, Sequence[Value]]) -> None:
        self.parameters = parameters
        self.tables: list[str] = []

    def condition(self, formula: Formula) -> str:
        return self._write(formula, self._condition, bool)

    def whole(self, formula: Formula) -> str:
        return self._write(formula, self._number, _as_whole)

    def _write(self, formula: Formula, translate: Callable[[ast.expr], str], convert: Callable[[Any], Any]) -> str:
        if isinstance(formula, str):
            tree = ast.parse(formula.strip(), "<formula>", "eval")
            try:
                return translate(tree.body)
            except _Untranslatable:
                code = compile(tree, "<formula>", "eval")
                names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in self.parameters]
                return self._tabulate(lambda p: convert(eval(code, {"math": math} | {name: p[name] for name in names})))
        if not callable(formula):
            return literal(convert(formula))
        names = list(inspect.signature(formula).parameters)
        if names and all(name in self.parameters for name in names):
            return self._tabulate(lambda p: convert(formula(*(p[name] for name in names))))
        return self._tabulate(lambda p: convert(formula(p)))

    def _condition(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):
            return "(" + (" and " if isinstance(node.op, ast.And) else " or ").join(map(self._condition, node.values)) + ")"
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return f"not ({self._condition(node.operand)})"
        if not isinstance(node, ast.Compare) or any(type(each) not in COMPARISONS for each in node.ops):
            raise _Untranslatable
        sides = [self._number(each) for each in (node.left, *node.comparators)]
        return " and ".join(f"{left} {COMPARISONS[type(each)]} {right}"
                            for left, each, right in zip(sides, node.ops, sides[1:], strict=False))

    def _number(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return literal(node.value)
        if isinstance(node, ast.Name) and all(type(each) in (int, float) for each in self.parameters.get(node.id, "?")):
            return _field(node.id)
        if not isinstance(node, ast.BinOp) or type(node.op) not in ARITHMETIC:
            raise _Untranslatable
        left, right = (f"({self._number(each)})" if isinstance(each, ast.BinOp) else self._number(each)
                       for each in (node.left, node.right))
        return f"{left} {ARITHMETIC[type(node.op)]} {right}"

    def _tabulate(self, function: Callable[[Mapping[str, Value]], Any]) -> str:
        first = {name: values[0] for name, values in self.parameters.items()}
        read: set[str] = set()
        while True:
            names = sorted(read)
            if math.prod(len(self.parameters[name]) for name in names) > MOST_COMBINATIONS:
                raise ValueError(f"a formula of {', '.join(names)} has more than {MOST_COMBINATIONS} cases; split it, "
                                 "or write it as a string of plain arithmetic")
            results = []
            for values in itertools.product(*(self.parameters[name] for name in names)):
                try:
                    results.append(function(_Watched(first | dict(zip(names, values, strict=True)), read)))
                except ZeroDivisionError:  # another constraint may rule this case out
                    results.append(False)
                if len(read) > len(names):
                    break
            else:
                self.tables.append(self._nest(names, iter(results)))
                return f"tables[{len(self.tables)}]" + "".join(f"[{_field(name)}]" for name in names)

    def _nest(self, names: list[str], results: Iterator[Any]) -> str:
        if not names:
            return literal(next(results))
        return braces([f"[{literal(value)}] = {self._nest(names[1:], results)}" for value in self.parameters[names[0]]])


def _field(name: str) -> str:
    return f"p{key(name)}" if name in KEYWORDS else f"p.{name}"


def _as_whole(value: Any) -> int:
    if value != int(value):
        raise ValueError(f"a size must be a whole number, not {value!r}")
    return int(value)
