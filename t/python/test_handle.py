"""Calling shipped and generated routines on PyOpenCL arrays."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import hone
import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_array_equal

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
handle = hone.Handle(queue)
random = np.random.default_rng(1)


def whole(*shape, dtype=np.float32, order="C"):
    return np.asarray(random.integers(-3, 4, shape), dtype, order=order)


def on_device(*arrays):
    return [cl.array.to_device(queue, array) for array in arrays]


class ShippedRoutines(unittest.TestCase):
    def test_gemm_follows_order_transposition_and_slices(self):
        for trial in range(12):
            m, n, k = random.integers(1, 7, 3)
            order, transposed = "CF"[trial % 2], trial % 3 == 0
            hosts = [whole(9, 10, order=order) for _ in range(3)]
            parts = [np.s_[1:1 + k, 2:2 + m] if transposed else np.s_[1:1 + m, 2:2 + k], np.s_[:k, 3:3 + n],
                     np.s_[2:2 + m, :n]]
            devices = on_device(*hosts)
            a, b, c = (array[part] for array, part in zip(devices, parts))
            handle.gemm(2, a, b, -1, c, transa="T" if transposed else "N").wait()
            a, b, c = (array[part] for array, part in zip(hosts, parts))
            c[...] = 2 * (a.T if transposed else a) @ b - c
            assert_array_equal(devices[2].get(), hosts[2])

    def test_batches_are_the_leading_axis_and_flat_arrays_take_given_sizes(self):
        hosts = whole(3, 4, 2), whole(3, 2, 5), whole(3, 4, 5)
        a, b, c = on_device(*hosts)
        handle.gemm_strided_batched(1, a, b, 0, c)
        assert_array_equal(c.get(), hosts[0] @ hosts[1])
        for shared in b[1], b[1:2]:
            handle.gemm_strided_batched(1, a, shared, 0, c)
            assert_array_equal(c.get(), hosts[0] @ hosts[1][1])
        handle.sgemm(-1, a.ravel(), b.ravel(), 0, c.ravel(), m=4, n=5, k=2)
        assert_array_equal(c.get()[0], -hosts[0][0] @ hosts[1][0])

    def test_a_padding_mask_is_repeated_for_heads_and_queries(self):
        values, mask = whole(2, 2, 3, 4), np.float32([[0, -np.inf, -np.inf], [-np.inf, -np.inf, 0]]).reshape(2, 1, 1, 3)
        q, k, v, m, o = on_device(whole(2, 2, 5, 4), whole(2, 2, 3, 4), values, mask, whole(2, 2, 5, 4))
        handle.attention(0, q, k, v, m, o)
        assert_array_equal(o.get(), np.stack([values[0, :, :1], values[1, :, 2:]]).repeat(5, axis=2))

    def test_the_precision_follows_the_arrays_and_a_vector_may_run_backwards(self):
        hosts = whole(9, dtype=np.complex128), whole(4, dtype=np.complex128)
        x, y = on_device(*hosts)
        handle.axpy(2j, x[7::-2], y)
        assert_array_equal(y.get(), 2j * hosts[0][7::-2] + hosts[1])

    def test_mistakes_are_named(self):
        a, b, square, other = on_device(whole(2, 3), whole(4, 2), whole(2, 2), whole(2, 2, dtype=np.float64))
        for error, message, call in [
            (ValueError, "B has length 4, but k is 3", lambda: handle.gemm(1, a, b, 0, square)),
            (ValueError, "in the order of the other arrays", lambda: handle.gemm(1, square.T, square, 0, square)),
            (ValueError, "transa is 'X'", lambda: handle.gemm(1, square, square, 0, square, transa="X")),
            (ValueError, "has length 2, but m is 3", lambda: handle.gemm(1, square, square, 0, square, m=3)),
            (TypeError, "suit no precision", lambda: handle.gemm(1, square, other, 0, square)),
            (TypeError, "B holds float64", lambda: handle.sgemm(1, square, other, 0, square)),
            (TypeError, "alpha must be on the host.* takes alpha, A", lambda: handle.sgemm(a, b, 0, square)),
            (TypeError, "alpha must be .* not NoneType", lambda: handle.gemm(None, square, square, 0, square)),
            (TypeError, "beta must be real", lambda: handle.gemm(1, square, square, np.complex64(1j), square)),
            (TypeError, "m must be an integer", lambda: handle.gemm(1, square, square, 0, square, m=2.0)),
            (hone.HoneError, "cahce", lambda: hone.Handle(queue, cahce="")),
            (TypeError, "needs beta", lambda: handle.gemm(1, square, square, C=square)),
            (TypeError, "no parameter lad", lambda: handle.gemm(1, square, square, 0, square, lad=2)),
            (TypeError, "not ndarray", lambda: handle.sgemm(1, whole(2, 2), square, 0, square, lda=2)),
            (hone.HoneError, "ldc is 1, but", lambda: handle.gemm(1, square, square, 0, square, ldc=1)),
            (AttributeError, "no routine 'gem'", lambda: handle.gem),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()


class OwnRoutines(unittest.TestCase):
    def load(self, into, **files):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name.replace("_", ".")).write_text(text)
            into.load(Path(folder, "own.lua"))

    def test_a_spec_calls_a_shipped_one_and_a_closed_handle_refuses(self):
        own = hone.Handle(queue, cache="")
        self.load(own, own_cl="", own_lua="""return {
          sizes = { n = 4 }, arguments = { matrix("A", "n", "n"), output(matrix("C", "n", "n")) },
          source = "own.cl", calls = { "xgemm" },
          launch = function(p, s)
            return call("xgemm", { m = s.n, n = s.n, k = s.n, alpha = 1, beta = 0, A = s.A, B = s.A, C = s.C })
          end }""")
        host = whole(3, 3, order="F")
        a, c = on_device(host, host)
        own.own(a, c)
        assert_array_equal(c.get(), host @ host)
        own.close()
        self.assertRaisesRegex(hone.HoneError, "closed", own.own, a, c)

    def test_images_must_be_as_declared_and_are_checked_like_buffers(self):
        with mock.patch.dict(os.environ, HONE_CHECK="1"):
            own = hone.Handle(queue)
        self.load(own, own_lua="""return {
          sizes = { w = 4, h = 4 }, source = "own.cl",
          arguments = { typed(image2d("from", "w", "h"), "float4"), sampler "edge", typed(scalar "by", "int2"),
                        output(typed(matrix("to", "w", "h"), "float")) },
          launch = function(p, s) return { group = { 1, 1 }, groups = { s.w, s.h } } end }""", own_cl="""
          kernel void own(read_only image2d_t from, sampler_t edge, int2 by, global float *to, int offset, int ld) {
              const int2 at = (int2)(get_global_id(0), get_global_id(1));
              to[offset + at.x + at.y * ld] = read_imagef(from, edge, at + by).y; }""")
        pixels = whole(3, 5, 4)
        image, (to,) = cl.image_from_array(queue.context, pixels, 4), on_device(whole(3, 5))
        own.own(image, (1, 0), to)
        assert_array_equal(to.get(), pixels[:, [1, 2, 3, 4, 4], 1])
        for wrong in to.data, cl.image_from_array(queue.context, whole(3, 6, 4), 4):
            with self.assertRaisesRegex(hone.HoneError, "from must be an image2d of 5 x 3") as caught:
                own.own(wrong, (0, 0), to)
            self.assertEqual(caught.exception.argument, "from")
