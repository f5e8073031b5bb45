"""`tune`: writes a spec, and has `hone tune` search it."""

import copy
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Image, data_of
from ._command import run
from ._lua import Formula, Value, is_name
from ._spec import Spec

Answer = Sequence[Any] | Mapping[str, Any]
Extents = Formula | Sequence[Formula]

ROUNDINGS, LOOSEST_TOLERANCE = 100, 0.01


@dataclass(frozen=True)
class Result:
    best: dict[str, Value]  # the winner's parameters; empty if the search was interrupted before it had one
    time_ms: float | None
    points: list[dict[str, Any]] = field(repr=False)  # each with its parameters, time_ms, status and message
    report: dict[str, Any] = field(repr=False)  # all that `hone tune --json` says


def tune(source: str | os.PathLike[str], arguments: Sequence[Any] | Mapping[str, Any],
         parameters: Mapping[str, Iterable[Value]], *, size: Extents, group: Extents | None = None,
         tile: Extents | None = None, kernel: str | None = None, constraints: Formula | Iterable[Formula] = (),
         answer: Answer | None = None, reference: Callable[..., Answer | None] | None = None,
         tolerance: float | Mapping[str, float] | None = None, spec: str | os.PathLike[str] | None = None,
         progress: bool | Callable[[str], object] = True, **options: object) -> Result:
    """Finds the fastest correct configuration of an OpenCL kernel, given as text or as a file.

    `size` is the extent of the problem, `group` the shape of a work-group, and `tile` how much of the problem a group
    covers. `answer`, or `reference(*arguments)`, gives what each output should hold. `spec` is a file to keep the spec
    in. Other options, such as `evals=50` or `time="2m"`, are those of `hone tune`. See docs/python.md.
    """
    named = dict(arguments) if isinstance(arguments, Mapping) else {f"arg{i}": each for i, each in enumerate(arguments)}
    space = {name: [each.item() if isinstance(each, np.generic) else each for each in values]
             for name, values in parameters.items()}
    for name in (*named, *space):
        if not is_name(name) or space.get(name) == []:
            raise ValueError(f"{name!r} must be a name that C would accept, and a parameter must have values")
    text = source if isinstance(source, str) and re.search(r"[{\n]", source) else Path(source)
    answers = _answers(named, answer, reference, bool(options.get("no_verify")))
    sizes = _listed(size)
    shape = _listed(group) if group is not None else _usual_group(space, len(sizes))
    tiles = shape if tile is None else _listed(tile)
    if not len(sizes) == len(shape) == len(tiles):
        raise ValueError("size, group and tile must have the same number of dimensions")
    made = Spec(text, kernel or _only_kernel(text), named, answers, space, _listed(constraints), sizes, shape, tiles,
                _usual_tolerance(named, answers or {}) if tolerance is None else tolerance)
    if spec is None and not is_name(made.kernel):
        raise ValueError(f"{made.kernel!r} cannot be the name of a kernel")
    with tempfile.TemporaryDirectory(prefix="hone-") as folder:
        path = Path(spec or Path(folder, made.kernel)).with_suffix(".lua").absolute()
        made.write(path)
        show = progress if callable(progress) else _show if progress else lambda line: None
        report = run("tune", str(path), *_flags(options), show=show)
    if "points" not in report:
        raise ValueError(report.get("skipped") or "tune takes one kind of device at a time")
    best = report.get("best", {})
    points = [each["parameters"] | {name: each.get(name) for name in ("time_ms", "status", "message")}
              for each in report["points"]]
    return Result(best.get("parameters", {}), best.get("time_ms"), points, report)


def _show(line: str) -> None:
    print(line, end="", file=sys.stderr, flush=True)


def _flags(options: Mapping[str, object]) -> list[str]:
    flags = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            text = ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, Mapping) else value
            flags += [] if value is None or value is False else [flag if value is True else f"{flag}={text}"]
    return flags


def _listed(given: Any) -> list[Formula]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def _usual_group(space: Mapping[str, object], dimensions: int) -> list[Formula]:
    names = ["block_size_x", "block_size_y", "block_size_z"][:dimensions]
    if space.keys().isdisjoint(names):
        raise ValueError("give the shape of a work-group as `group`, or as the parameters block_size_x, _y and _z")
    return [name if name in space else 1 for name in names]


def _only_kernel(source: str | Path) -> str:
    text = source if isinstance(source, str) else source.read_text("utf-8", "replace")
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", " ", text)
    names = set(re.findall(r"\b(?:__)?kernel\b[^;{]*?\bvoid\s+(?!__attribute__)(\w+)\s*\(", code))
    if len(names) != 1:
        raise ValueError(f"give the kernel's name as `kernel`; the source has {', '.join(sorted(names)) or 'none'}")
    return str(names.pop())


def _answers(arguments: dict[str, Any], answer: Answer | None, reference: Callable[..., Answer | None] | None,
             unverified: bool) -> dict[str, NDArray[Any]] | None:
    if (answer is None) == (reference is None):
        if answer is None and unverified:
            return None
        raise ValueError("give either `answer` or `reference`; to check no output, give no_verify=True")
    if reference is not None:
        answer = _run_reference(reference, arguments)
    if not isinstance(answer, Mapping):
        if not isinstance(answer, list | tuple) or len(answer) != len(arguments):
            raise ValueError("an answer is a list with an entry for each argument, None for those that are not "
                             "outputs; or a dictionary of the outputs")
        answer = dict(zip(arguments, answer, strict=True))
    answers = {name: np.asarray(getattr(each, "pixels", each)) for name, each in answer.items() if each is not None}
    for name, expected in answers.items():
        data = data_of(arguments.get(name))
        if data is None or data.size != expected.size:
            raise ValueError(f"the answer for {name} needs an array of that name with its {expected.size} elements")
        if min(data.ndim, expected.ndim) > 1 and data.shape != expected.shape:
            raise ValueError(f"the answer for {name} has the shape {expected.shape}, and not {data.shape}")
    if not answers:
        raise ValueError("the answer has no output")
    return answers


def _run_reference(reference: Callable[..., Answer | None], arguments: dict[str, Any]) -> Answer:
    """It gets copies, and may write its results into them as the kernel does."""
    copies = {name: np.array(each.pixels) if isinstance(each, Image) else copy.deepcopy(each)
              for name, each in arguments.items()}
    returned = reference(*copies.values())
    if returned is not None:
        return returned
    originals = {name: data_of(each) for name, each in arguments.items()}
    return {name: copies[name] for name, data in originals.items()
            if data is not None and data.tobytes() != copies[name].tobytes()}


def _usual_tolerance(arguments: dict[str, Any], answers: Mapping[str, object]) -> float | dict[str, float] | None:
    def epsilon(dtype: np.dtype[Any]) -> float:
        if dtype.names:
            return max(epsilon(dtype[name].base) for name in dtype.names)
        return float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0

    own = {name: min(ROUNDINGS * epsilon(data.dtype), LOOSEST_TOLERANCE)
           for name in answers if (data := data_of(arguments[name])) is not None}
    return own if len(set(own.values())) > 1 else max(own.values(), default=0) or None
