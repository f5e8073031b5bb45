"""However NumPy writes an array, a spec gets the same elements from it."""

import itertools
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

random = np.random.default_rng(1)
BLOCK = 'struct("block", { { "d", "half" }, { "at", "float3" }, { "qs", "char", 2 } })'


class Files(unittest.TestCase):
    def elements(self, declaration, array, version=None):
        """The test data in the tables of `hone gen --candidates`, as text."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with open(folder / "data", "wb") as file:
                file.write(array) if isinstance(array, bytes) else np.lib.format.write_array(file, array, version)
            (folder / "k.cl").touch()
            (folder / "k.lua").write_text(f"""return {{ sizes = {{}}, source = "k.cl", launch = function() return {{}} end,
                arguments = {{ inout(filled({declaration}, from_file "data")) }}, reference = function() return 0 end }}""")
            done = subprocess.run(["hone", "gen", "k.lua", "-o", ".", "--candidates", "1"], cwd=folder,
                                  capture_output=True, text=True, check=False)
            return done.stderr if done.returncode else (folder / "k-tables/text.h").read_text()

    def assert_same(self, declaration, raw, arrays):
        wanted = self.elements(declaration, raw.tobytes())
        self.assertIn("contents", wanted)
        for array, version in zip(arrays, itertools.cycle([(1, 0), (2, 0), (3, 0)])):
            with self.subTest(dtype=array.dtype, shape=array.shape, fortran=array.flags.f_contiguous):
                self.assertEqual(self.elements(declaration, array, version), wanted)

    def test_types_byte_orders_and_orders(self):
        a = random.integers(0, 100, (2, 3, 4))
        ways = [np.asarray(a, dtype, order=order) for dtype in ("<f4", ">f4", ">f8", "f2", ">i2", "u8") for order in "CF"]
        self.assert_same('array("x", 24)', a.astype("<f4"), ways)
        self.assert_same('batched(matrix("x", 3, 4), 2)', a.transpose(0, 2, 1).astype("<f4"), ways[:4])
        self.assert_same('typed(matrix("x", 2, 3), "int4")', a.transpose(1, 0, 2).astype("<i4"), ways[:2])
        self.assert_same('typed(image2d("x", 3, 2), "uchar4")', a.astype("u1"), ways[:2])
        self.assert_same('typed(array("x", 2), "float2")', np.float32([1, 2, 3, 4]), [np.array([1 + 2j, 3 + 4j], ">c16")])

    def test_structured_types_go_by_name(self):
        laid_out = np.dtype({"names": ["d", "at", "qs"], "formats": ["f2", "3f4", "2i1"], "offsets": [0, 16, 32],
                             "itemsize": 48})
        raw, others = np.zeros(3, laid_out), []
        for name in laid_out.names:
            raw[name] = random.integers(-9, 9, raw[name].shape)
        fields = [("qs", ">i4", (1, 2)), (("a title", "d"), ">f8"), ("unused", "u1"), ("at", "f4", 3)]
        for dtype in np.dtype(fields), np.dtype(fields, align=True):
            others.append(np.zeros(3, dtype))
            for name in laid_out.names:
                others[-1][name] = raw[name].reshape(others[-1][name].shape)
        self.assert_same(f'typed(array("x", 3), {BLOCK})', raw, [*others, raw])

    def test_what_does_not_suit_is_named(self):
        for declaration, array, message in [
            ('matrix("x", 2, 3)', np.zeros((3, 2)), "it has the shape (3, 2), but the problem needs 2 by 3"),
            ('array("x", 5)', np.zeros(4), "it has the shape (4) with 1 number in each item, but the problem needs 5"),
            ('array("x", 2)', np.zeros(1, complex), "with 2 numbers in each item"),
            ('typed(array("x", 1), "uint")', np.array([-1]), "it holds -1, which does not fit uint"),
            ('typed(array("x", 1), "int")', np.array([0.5]), "it holds 0.5, which does not fit int"),
            ('array("x", 1)', np.array(["a"]), "it holds '<U1', which is no type"),
            ('array("x", 1)', np.array([None]), "it holds '|O', which is no type"),
            (f'typed(array("x", 1), {BLOCK})', np.zeros(1, [("d", "f2")]), "its field 'at' has 0 numbers"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.elements(declaration, array))
