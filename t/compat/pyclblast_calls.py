"""Calls of each kind that pyclblast makes, on small whole numbers, against NumPy."""

import unittest

import numpy as np
import pyclblast
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_allclose, assert_array_equal

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
random = np.random.default_rng(1)


def whole(*shape, dtype=np.float32):
    """An array on the host, and its copy on the device."""
    real, imaginary = random.integers(-3, 4, (2, *shape))
    host = (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)
    return host, cl.array.to_device(queue, host)


class Calls(unittest.TestCase):
    def test_scalars_of_each_type(self):
        for dtype, alpha in (np.float16, 2), (np.float32, 2), (np.float64, 2), (np.complex64, 2j), (np.complex128, 2j):
            (x, device_x), (y, device_y) = whole(9, dtype=dtype), whole(4, dtype=dtype)
            pyclblast.axpy(queue, 4, device_x, device_y, alpha=alpha, x_inc=2, x_offset=1).wait()
            assert_array_equal(device_y.get(), alpha * x[1::2] + y)

    def test_reductions(self):
        (x, device_x), (y, device_y), (_, result) = whole(50), whole(50), whole(1, 2)
        pyclblast.dot(queue, 50, device_x, device_y, result)
        pyclblast.nrm2(queue, 50, device_x, result, nrm2_offset=1)
        assert_allclose(result.get()[0], [x @ y, np.linalg.norm(x)], rtol=1e-6)
        index = cl.array.zeros(queue, (1, 1), np.uint32)
        pyclblast.amax(queue, 50, device_x, index)
        assert_array_equal(index.get(), [[np.abs(x).argmax()]])

    def test_products(self):
        (a, device_a), (b, device_b), (c, device_c) = whole(5, 3), whole(5, 4), whole(3, 4)
        pyclblast.gemm(queue, 3, 4, 5, device_a, device_b, device_c, 3, 4, 4, alpha=2, beta=-1, a_transp=True)
        assert_array_equal(device_c.get(), 2 * a.T @ b - c)
        (x, device_x), (_, device_y) = whole(3), whole(5)
        pyclblast.gemv(queue, 5, 3, device_a, device_x, device_y, 3)
        assert_array_equal(device_y.get(), a @ x)

    def test_triangles(self):
        (a, device_a), (c, device_c), (x, device_x) = whole(4, 4), whole(4, 4), whole(4)
        pyclblast.syrk(queue, 4, 4, device_a, device_c, 4, 4, lower_triangle=True)
        assert_array_equal(device_c.get(), np.tril(a @ a.T) + np.triu(c, 1))
        pyclblast.trsv(queue, 4, device_a, device_x, 4, unit_diagonal=True)
        assert_array_equal((np.triu(a, 1) + np.eye(4)) @ device_x.get(), x)

    def test_batches(self):
        (x, device_x), (y, device_y) = whole(6), whole(6)
        pyclblast.axpyBatched(queue, 3, device_x, device_y, [2.0, -1.0], [3, 0], [0, 3])
        assert_array_equal(device_y.get(), y + np.concatenate([2 * x[3:], -x[:3]]))

    def test_a_refusal_has_the_name_of_its_status(self):
        with self.assertRaisesRegex(RuntimeError, "CLBlastInsufficientMemoryX"):
            pyclblast.scal(queue, 5, whole(4)[1])


if __name__ == "__main__":
    unittest.main()
