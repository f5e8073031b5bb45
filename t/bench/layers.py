#!/usr/bin/env python3
"""Times the layers of neural networks in turn with their peers, and checks samples of Hone's results in double.

It needs NumPy and a built library, and for the peers on an NVIDIA GPU, PyTorch. See docs/performance.md.
"""

import argparse
import ctypes as c
import fcntl
import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Host = np.ndarray[Any, Any]
CPU, GPU, ROW_MAJOR, NO_TRANS, TRANS, GELU_TANH = 2, 4, 101, 111, 112, 3
PERIOD = 1_000_003  # the data repeats, as so much is slow to draw; with a prime period, rows still differ
random = np.random.default_rng(1)


class Device:
    """OpenCL and Hone through ctypes, as a machine with a GPU may lack PyOpenCL."""

    def __init__(self, library: str, types: list[int]) -> None:
        self.cl, self.hone = c.CDLL("libOpenCL.so.1"), c.CDLL(library)
        for name in ("clCreateContext", "clCreateCommandQueue", "clCreateBuffer"):
            getattr(self.cl, name).restype = c.c_void_p
        self.hone.hone_last_error.restype = c.POINTER(c.c_char_p * 3)
        platforms, device, name_text = (c.c_void_p * 16)(), c.c_void_p(), c.create_string_buffer(256)
        self.cl.clGetPlatformIDs(16, platforms, None)
        self.type = next((each for each in types for platform in platforms if platform and not self.cl.clGetDeviceIDs(
            c.c_void_p(platform), c.c_uint64(each), 1, c.byref(device), None)), 0)
        if not self.type:
            raise SystemExit("there is no such OpenCL device")
        self.cl.clGetDeviceInfo(device, 0x102B, c.c_size_t(256), name_text, None)
        self.name = name_text.value.decode()
        self.context = c.c_void_p(self.cl.clCreateContext(None, 1, c.byref(device), None, None, None))
        self.queue = c.c_void_p(self.cl.clCreateCommandQueue(self.context, device, c.c_uint64(0), None))
        self.handle, self.buffers = c.c_void_p(), list[c.c_void_p]()
        if self.hone.hone_open(self.context, device, None, c.byref(self.handle)):
            raise SystemExit("cannot open a handle")
        self.dtype: type[Any] = np.float32 if self.type == CPU else np.float16
        self.prefix = "s" if self.type == CPU else "h"

    def upload(self, array: Host) -> c.c_void_p:
        self.buffers.append(c.c_void_p(self.cl.clCreateBuffer(
            self.context, c.c_uint64(1 << 5), c.c_size_t(array.nbytes), c.c_void_p(array.ctypes.data), None)))
        return self.buffers[-1]

    def new(self, *shape: int) -> tuple[Host, c.c_void_p]:
        array = np.resize(random.standard_normal(PERIOD, np.float32).astype(self.dtype), shape)
        return array, self.upload(array)

    def read(self, buffer: c.c_void_p, like: Host) -> Host:
        array = np.empty_like(like)
        self.cl.clEnqueueReadBuffer(self.queue, buffer, 1, c.c_size_t(0), c.c_size_t(array.nbytes),
                                    c.c_void_p(array.ctypes.data), 0, None, None)
        return array

    def release(self) -> None:
        while self.buffers:
            self.cl.clReleaseMemObject(self.buffers.pop())

    def calls(self, *steps: tuple[Any, ...]) -> "Runner":
        """Each step is a routine's name and its arguments."""
        kinds = {int: c.c_size_t, float: c.c_float}
        bound = [partial(getattr(self.hone, f"hone_{self.prefix}{name}"), self.handle,
                         *(kinds[type(each)](each) if type(each) in kinds else each for each in arguments),
                         self.queue, 0, None, None) for name, *arguments in steps]

        def run(times: int) -> None:
            for call in bound * times:
                if call():
                    raise SystemExit(self.hone.hone_last_error(self.handle).contents[2].decode())
            self.cl.clFinish(self.queue)
        return run


Runner = Callable[[int], None]  # makes a call so many times, back to back, and waits for the last


@dataclass
class Case:
    work: float  # in thousands of millions of the unit
    unit: str
    hone: Runner
    samples: Callable[[], tuple[Host, Host]]  # of what Hone has written, and of what is right
    peers: dict[str, Runner]


def in_torch(device: Device, arrays: list[Host], **peers: Callable[..., object]) -> dict[str, Runner]:
    """Each peer is a function of the module and of those arrays."""
    if "NVIDIA" not in device.name:
        return {}
    torch = import_module("torch")
    tensors = [torch.from_numpy(each).cuda() for each in arrays]

    def run(peer: Callable[..., object], times: int) -> None:
        for _ in range(times):
            peer(torch, *tensors)
        torch.cuda.synchronize()
    return {name: partial(run, peer) for name, peer in peers.items()}


def softmax(x: Host) -> Host:
    terms = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(terms / terms.sum(-1, keepdims=True))


def linear(device: Device, tokens: int, outputs: int, inputs: int) -> Case:
    (x, X), (b, B), (y, Y) = device.new(tokens, inputs), device.new(outputs), device.new(tokens, outputs)
    w = (random.standard_normal((outputs, inputs), np.float32) / math.sqrt(inputs)).astype(device.dtype)
    W = device.upload(w)

    def samples() -> tuple[Host, Host]:
        z = x[[0, -1]].astype(float) @ w.T.astype(float) + b
        return device.read(Y, y)[[0, -1]], z / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z ** 3)))

    fused = ("linear", GELU_TANH, TRANS, tokens, outputs, inputs, 1.0, X, 0, inputs, W, 0, inputs, B, 0, None, 0, 0,
             Y, 0, outputs)
    plain = ("gemm", ROW_MAJOR, NO_TRANS, TRANS, tokens, outputs, inputs, 1.0, X, 0, inputs, W, 0, inputs, 0.0,
             Y, 0, outputs)
    peers = in_torch(device, [b, x, w], cublaslt=lambda t, b, x, w: t._addmm_activation(b, x, w.T, use_gelu=True))
    return Case(2e-9 * tokens * outputs * inputs, "GFLOPS", device.calls(fused), samples,
                {**peers, "gemm alone": device.calls(plain)})


def by_rows(routine: str, device: Device, rows: int, columns: int) -> Case:
    (x, X), (w, W), (y, Y) = device.new(rows, columns), device.new(columns), device.new(rows, columns)

    def samples() -> tuple[Host, Host]:
        z = x[[0, -1]].astype(float)
        z -= z.mean(-1, keepdims=True) * (routine == "layer_norm")
        normalised = z / np.sqrt((z * z).mean(-1, keepdims=True) + 1e-5) * w
        return device.read(Y, y)[[0, -1]], softmax(z) if routine == "softmax" else normalised

    scalar, vectors = {"softmax": (1.0, []), "layer_norm": (1e-5, [W, 0, None, 0]), "rms_norm": (1e-5, [W, 0])}[routine]
    peers = in_torch(device, [x, w], pytorch=lambda t, x, w: t.softmax(x, -1) if routine == "softmax"
                     else getattr(t.nn.functional, routine)(x, (columns,), w, eps=1e-5))
    # axpy moves three elements for these routines' two, so on two thirds of them it moves as many bytes.
    peers["axpy"] = device.calls(("axpy", x.size * 2 // 3, 1e-3, X, 0, 1, Y, 0, 1))
    return Case(2e-9 * x.nbytes, "GB/s", device.calls((routine, rows, columns, scalar, X, 0, columns, *vectors,
                                                       Y, 0, columns)), samples, peers)


def torch_attention(backend: str, causal: bool, torch: Any, q: Any, k: Any, v: Any) -> object:
    backends = import_module("torch.nn.attention")
    with backends.sdpa_kernel(getattr(backends.SDPBackend, backend)):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal,
                                                                enable_gqa=q.shape[1] != k.shape[1])


def attention(causal: int, device: Device, batch: int, heads: int, kv_heads: int, queries: int, keys: int,
              d: int) -> Case:
    (q, Q), (o, O) = (device.new(batch, heads, queries, d) for _ in range(2))
    (k, K), (v, V) = (device.new(batch, kv_heads, keys, d) for _ in range(2))
    scale = d ** -0.5

    def samples() -> tuple[Host, Host]:
        rows = np.array([0, queries // 2, queries - 1])
        scores = scale * q[-1, -1, rows].astype(float) @ k[-1, -1].T
        scores[(np.arange(keys) > rows[:, None] + keys - queries) & bool(causal)] = -np.inf
        return device.read(O, o)[-1, -1, rows], softmax(scores) @ v[-1, -1]

    def dense(buffer: c.c_void_p, array: Host) -> list[Any]:
        return [buffer, 0, d, array[0, 0].size, array[0].size]

    fused = ("attention", causal, batch, heads, kv_heads, queries, keys, d, d, scale, *dense(Q, q), *dense(K, k),
             *dense(V, v), None, 0, 0, 0, 0, *dense(O, o))
    peers = in_torch(device, [q, k, v], flash2=partial(torch_attention, "FLASH_ATTENTION", bool(causal)),
                     cudnn=partial(torch_attention, "CUDNN_ATTENTION", bool(causal)))
    if device.type == CPU:
        rows, count = queries * heads // kv_heads, batch * kv_heads
        S = [device.upload(np.zeros((count, rows, keys), device.dtype)), 0, keys]
        peers["two gemms and a softmax"] = device.calls(
            ("gemm_strided_batched", ROW_MAJOR, NO_TRANS, TRANS, rows, keys, d, scale, Q, 0, d, rows * d,
             K, 0, d, keys * d, 0.0, *S, rows * keys, count),
            ("softmax", count * rows, keys, 1.0, *S, *S),
            ("gemm_strided_batched", ROW_MAJOR, NO_TRANS, NO_TRANS, rows, d, keys, 1.0, *S, rows * keys,
             V, 0, d, keys * d, 0.0, O, 0, d, rows * d, count))
    flops = 4e-9 * batch * heads * queries * keys * d / (2 if causal else 1)
    work, unit = (2e-9 * k.nbytes, "GB/s") if queries == 1 else (flops, "GFLOPS")
    return Case(work, unit, device.calls(fused), samples, peers)


ROUTINES: dict[str, Callable[..., Case]] = {
    "linear": linear, "attention": partial(attention, 0), "causal": partial(attention, 1),
    **{name: partial(by_rows, name) for name in ("softmax", "layer_norm", "rms_norm")},
}
CASES = {
    GPU: ["linear/4096x4096x4096", "attention/4x32x32x4096x4096x128", "causal/4x32x32x4096x4096x128",
          "attention/8x32x8x1x8192x128", "softmax/16384x4096", "layer_norm/16384x4096", "rms_norm/16384x4096"],
    CPU: ["linear/512x3072x768", "linear/1x3072x768", "attention/1x12x12x1024x1024x64", "causal/1x12x12x1024x1024x64",
          "attention/1x32x8x1x8192x128", "softmax/4096x4096", "layer_norm/4096x4096", "rms_norm/4096x4096"],
}


def seconds(run: Runner, times: int) -> float:
    start = time.perf_counter()
    run(times)
    return (time.perf_counter() - start) / times


@contextmanager
def holding(lock: str | None) -> Iterator[None]:
    """Takes turns on the device with the tuners and benchmarks that lock the same file."""
    with open(lock or "/dev/null", "a") as file:
        if lock:
            fcntl.lockf(file, fcntl.LOCK_EX)
        yield


def measure(case: Case, pairs: int, tolerance: float, lock: str | None) -> Iterator[str]:
    case.hone(1)
    got, wanted = case.samples()
    if not np.abs(got - wanted).max() <= tolerance * np.abs(wanted).max():
        raise SystemExit(f"the result is wrong by {np.abs(got - wanted).max():.3g}")
    for name, peer in case.peers.items():
        peer(1)
        with holding(lock):
            times = math.ceil(0.01 / seconds(case.hone, 1))
            own, other = zip(*((seconds(case.hone, times), seconds(peer, times)) for _ in range(pairs)), strict=True)
        ratios = sorted(b / a for a, b in zip(own, other, strict=True))
        yield (f"{case.work / statistics.median(own):9.1f} {case.unit:6}  {name:23} "
               f"{case.work / statistics.median(other):9.1f}  ratio {statistics.median(ratios):.2f} "
               f"({ratios[len(ratios) // 4]:.2f} to {ratios[-1 - len(ratios) // 4]:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"such as {' '.join(CASES[GPU])}")
    parser.add_argument("--library", default=str(Path.cwd() / ".libs/libhone.so"))
    parser.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--lock", help="a file to lock while a case is timed")
    given = parser.parse_args()
    device = Device(given.library, [CPU] if given.cpu else [GPU, CPU])
    print(f"{device.name}, in {np.dtype(device.dtype).name}")
    for label in given.cases or CASES[device.type]:
        routine, _, sizes = label.partition("/")
        if routine not in ROUTINES:
            parser.error(f"{label} is none of {', '.join(ROUTINES)}")
        case = ROUTINES[routine](device, *map(int, sizes.split("x")))
        for line in measure(case, given.pairs, 1e-4 if device.type == CPU else 1e-2, given.lock):
            print(f"{label:34}{line}", flush=True)
        device.release()


if __name__ == "__main__":
    main()
