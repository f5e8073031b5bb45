"""Running the `hone` command."""

import json
import shutil
import signal
import subprocess
from collections import deque
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

LINES_IN_AN_ERROR = 60


class HoneError(Exception):
    """What the command or the library has refused. `argument` names the one at fault, if that is known."""

    def __init__(self, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.argument = argument


def program() -> Path:
    found = shutil.which("hone")
    if not found:
        raise HoneError("there is no `hone` on the PATH; install Hone, and add its bin folder")
    return Path(found).resolve()


def run(*words: str, show: Callable[[str], object] = lambda line: None) -> Any:
    """Returns what the command prints with --json, and passes each line of its standard error to `show`."""
    said: deque[str] = deque(maxlen=LINES_IN_AN_ERROR)
    # In a session of its own it gets one interrupt, from here, whether that came from a terminal or a notebook.
    with TemporaryFile() as output, subprocess.Popen(
        [program(), *words, "--json"], stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE,
        encoding="utf-8", errors="replace", start_new_session=True,
    ) as process:
        try:
            _relay(process, said, show)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            _relay(process, said, show)
        finally:
            process.kill()
        output.seek(0)
        printed = output.read()
    report = json.loads(printed) if printed else None
    if report is None or (process.returncode and not report.get("interrupted")):
        raise HoneError("".join(said).strip() or f"hone ended with status {process.returncode}")
    return report


def _relay(process: "subprocess.Popen[str]", said: deque[str], show: Callable[[str], object]) -> None:
    for line in process.stderr or ():
        said.append(line)
        show(line)
    process.wait()
