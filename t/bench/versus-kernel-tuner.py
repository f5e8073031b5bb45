#!/usr/bin/env python3
"""How soon Hone and Kernel Tuner come within 95% of the best convolution of docs/own-kernels.md.

Needs `pip install kernel_tuner pyopencl`, and hone on the PATH or in the current folder.

  versus-kernel-tuner.py record FOLDER   times the whole space, with neither tool
  versus-kernel-tuner.py rank FOLDER     scores Kernel Tuner's strategies on those times, with no device
  versus-kernel-tuner.py race FOLDER [STRATEGY [SEED...]]

In a race each tool starts with empty caches, and its clock runs from the start of its process until it
reports a configuration that was recorded at 95% of the best speed. Both check the whole of each output.
"""
import contextlib
import itertools
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDE, FILTER, GOOD_ENOUGH, LIMIT_SECONDS = 2048, 7, 0.95, 120
PARAMETERS = {
    "GROUP_X": [4, 16, 64], "GROUP_Y": [1, 4, 16], "LANES": [1, 4, 8, 16], "ROWS": [1, 2, 4, 8], "UNROLL": [0, 1],
}
SPACE = [values for values in itertools.product(*PARAMETERS.values()) if values[0] * values[1] <= 256]
STRATEGIES = ["random_sample", "genetic_algorithm", "bayes_opt", "diff_evo", "dual_annealing", "greedy_ils", "mls",
              "pso", "simulated_annealing"]
SCRIPT = Path(__file__).resolve()


def configuration_in(line):
    found = dict(re.findall(r"(\w+)=(\w+)", line.replace("true", "1").replace("false", "0")))
    return tuple(int(found[name]) for name in PARAMETERS) if PARAMETERS.keys() <= found.keys() else None


def extract_example():
    page = (SCRIPT.parents[2] / "docs/own-kernels.md").read_text()
    for name, text in re.findall(r"<!-- file: (convolve\.\w+|lanes\.h) -->\n```\w*\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text)
    listed = subprocess.run(["hone", "space", "convolve.lua"], check=True, capture_output=True, text=True).stdout
    if sorted(map(configuration_in, listed.splitlines())) != SPACE:
        sys.exit("the manual's space is no longer this script's")


def source():
    return Path("convolve.cl").read_text().replace('#include "lanes.h"', Path("lanes.h").read_text())


def arguments():
    import numpy
    draw = numpy.random.default_rng(1)
    arrays = [draw.random(count, numpy.float32) for count in ((SIDE + FILTER - 1) ** 2, FILTER**2, SIDE**2)]
    return [numpy.int32(SIDE), numpy.int32(SIDE), *arrays]


def answer(passed):
    image, weights = passed[2].reshape(SIDE + FILTER - 1, -1), passed[3].reshape(FILTER, FILTER)
    result = sum(weights[j, i] * image[j:j + SIDE, i:i + SIDE] for j in range(FILTER) for i in range(FILTER))
    return [None] * 4 + [result.ravel()]


def record():
    os.environ["POCL_CACHE_DIR"] = str(Path("pocl").resolve())
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    passed = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) if each.ndim else each
              for each in arguments()]

    def build(values):
        options = [f"-D{name}={value}" for name, value in zip(PARAMETERS, values)]
        return cl.Program(context, source()).build(options, cache_dir=False).convolve

    def milliseconds(values):
        x, y, lanes, rows, _ = values
        event = kernels[values](queue, (SIDE // lanes, SIDE // rows), (x, y), *passed)
        event.wait()
        return (event.profile.end - event.profile.start) / 1e6

    kernels = {values: build(values) for values in SPACE}
    times = {values: min(milliseconds(values) for _ in range(2)) for values in SPACE}
    # The contenders are timed again in turn, so that a slow spell hits all alike.
    samples = {values: [] for values in SPACE if times[values] < 1.5 * min(times.values())}
    for _ in range(15):
        for values, taken in samples.items():
            taken.append(min(milliseconds(values) for _ in range(2)))
    times.update({values: statistics.median(taken) for values, taken in samples.items()})
    Path("times.json").write_text(json.dumps(list(times.items())))
    print(f"{len(SPACE)} configurations, the best {min(times.values()):.3f} ms, {len(good_enough())} good enough")


def recorded():
    return {tuple(values): ms for values, ms in json.loads(Path("times.json").read_text())}


def good_enough():
    times = recorded()
    return {values for values, ms in times.items() if min(times.values()) / ms >= GOOD_ENOUGH}


def kernel_tuner(strategy, seed, simulation_mode=False, **options):
    import numpy
    from kernel_tuner import tune_kernel
    random.seed(int(seed))
    numpy.random.seed(int(seed))
    passed = [] if simulation_mode else arguments()
    return tune_kernel(
        "convolve", source(), (SIDE, SIDE), passed, PARAMETERS, lang="OpenCL", simulation_mode=simulation_mode,
        answer=None if simulation_mode else answer(passed), atol=1e-4,
        restrictions=["GROUP_X * GROUP_Y <= 256"], block_size_names=["GROUP_X", "GROUP_Y"],
        grid_div_x=["GROUP_X", "LANES"], grid_div_y=["GROUP_Y", "ROWS"],
        strategy=strategy, strategy_options={"max_fevals": len(SPACE)}, **options)[0]


def rank():
    spent = dict.fromkeys(["compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time"], 0)
    entries = {",".join(map(str, values)): {**dict(zip(PARAMETERS, values)), "time": ms, "times": [ms], **spent}
               for values, ms in recorded().items()}
    Path("cache.json").write_text(json.dumps({
        "device_name": "recorded", "kernel_name": "convolve", "problem_size": [SIDE, SIDE], "objective": "time",
        "tune_params_keys": list(PARAMETERS), "tune_params": PARAMETERS, "cache": entries}))
    wanted = good_enough()

    def evaluations(strategy, seed):
        results = kernel_tuner(strategy, seed, cache="cache.json", simulation_mode=True, quiet=True)
        tried = dict.fromkeys(tuple(each[name] for name in PARAMETERS) for each in results)
        return next((count for count, values in enumerate(tried, 1) if values in wanted), len(SPACE))

    for strategy in STRATEGIES:
        counts = [evaluations(strategy, seed) for seed in range(101, 110)]
        print(f"{strategy:20} median of 9 seeds: {statistics.median(counts)} evaluations", flush=True)


def time_to_reach(command, wanted):
    """Seconds and evaluations; infinitely many seconds if the tool ends, or runs out of time, without it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        environment = {**os.environ, "HONE_HOME": empty, "POCL_CACHE_DIR": empty, "XDG_CACHE_HOME": empty}
        start, tried = time.monotonic(), set()
        tool = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                process_group=0)
        try:
            for values in filter(None, map(configuration_in, tool.stdout)):
                tried.add(values)
                seconds = time.monotonic() - start
                if values in wanted:
                    return seconds, len(tried)
                if seconds > LIMIT_SECONDS:
                    break
            if not tried:
                sys.exit(f"{' '.join(command)} measured nothing")
            return float("inf"), len(tried)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(tool.pid, signal.SIGKILL)
            tool.wait()
            time.sleep(1)  # for the workers of the tool to end


def race(strategy="genetic_algorithm", *seeds):
    wanted, seconds = good_enough(), {"Hone": [], "Kernel Tuner": []}
    for seed in seeds or "12345":
        commands = {
            "Hone": ["hone", "tune", "convolve.lua", "--evals", str(len(SPACE)), "--seed", seed],
            "Kernel Tuner": [sys.executable, "-u", str(SCRIPT), "kernel_tuner", ".", strategy, seed],
        }
        for tool, command in commands.items():
            taken, evaluations = time_to_reach(command, wanted)
            seconds[tool].append(taken)
            print(f"seed {seed}  {tool:12} {taken:6.1f} s {evaluations:4} evaluations", flush=True)
    ours, theirs = map(statistics.median, seconds.values())
    print(f"medians: Hone {ours:.1f} s, Kernel Tuner ({strategy}) {theirs:.1f} s, ratio {ours / theirs:.2f}")


def main(step=None, folder=None, *words):
    steps = {each.__name__: each for each in (record, rank, race, kernel_tuner)}
    if step not in steps or not folder:
        sys.exit(__doc__)
    os.environ["PATH"] = os.getcwd() + os.pathsep + os.environ["PATH"]
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    if step == "record":
        extract_example()
    steps[step](*words)


if __name__ == "__main__":
    main(*sys.argv[1:])
