"""Tuning from Python, and the spec that it writes."""

import itertools
import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import hone
import numpy as np
import pandas

SCALE = "kernel void scale(global float *y, global const float *x, float a, int n)\n" \
        "{ int i = get_global_id(0); if (i < n) y[i] = a * x[i] + WRONG; }"
x = np.random.default_rng(1).standard_normal(100).astype(np.float32)
arguments = [np.zeros_like(x), x, 2.5, np.int32(100)]
answer = [2.5 * x.astype(float), None, None, None]


def scale(parameters=None, source=SCALE, **options):
    return hone.tune(source, options.pop("arguments", arguments), parameters or {"WRONG": [0]},
                     **{"size": 100, "group": 8, "answer": answer, "progress": False, "jobs": 1} | options)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(suffix=' "é')
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.spec = self.folder / "kept.lua"


class Tuning(InFolder):
    def test_a_wrong_candidate_is_a_point_and_the_kept_spec_serves_the_command(self):
        lines = []
        result = scale({"WRONG": [0, 1, 2]}, constraints="WRONG < 2", spec=self.spec, progress=lines.append)
        frame = pandas.DataFrame(result.points).set_index("WRONG")
        self.assertEqual(result.best, {"WRONG": 0})
        self.assertEqual(frame.status.to_dict(), {0: "ok", 1: "wrong"})
        self.assertGreater(frame.time_ms[0], 0)
        self.assertIn("is expected", frame.message[1])
        self.assertTrue(any("WRONG=1" in line for line in lines))
        generated = subprocess.run(["hone", "gen", self.spec, "-o", self.folder], check=True, capture_output=True)
        self.assertIn(b"compiled in 1 row", generated.stderr)

    def test_one_wrong_element_of_many_is_found_and_a_wrong_scalar_type_is_named(self):
        many = np.linspace(1, 2, 50000, dtype=np.float32)
        expected = 2.5 * many
        expected[31337] += 0.01
        with self.assertRaisesRegex(hone.HoneError, r"at arg0\(31337\)"):
            scale(arguments=[0 * many, many, 2.5, 50000], size=50000, answer=[expected, None, None, None])
        with self.assertRaisesRegex(hone.HoneError, "argument 3 of the kernel scale is `float a`, but .* the int arg2"):
            scale(arguments=[0 * x, x, 3, 100])

    def test_an_integer_output_is_exact_beside_a_floating_one_with_infinities(self):
        source = "kernel void k(global float *y, global int *at, global const float *x)" \
                 "{ int i = get_global_id(0); y[i] = x[i] > 0 ? x[i] / 3 : -INFINITY; at[i] = 100000 * i + WRONG; }"
        at = 100000 * np.arange(100, dtype=np.int32)
        result = scale({"WRONG": [0, 1]}, source, arguments=[0 * x, 0 * at, x], group=4,
                       answer=[np.where(x > 0, x / 3, -np.inf), at, None])
        self.assertEqual([each["status"] for each in result.points], ["ok", "wrong"])

    def test_structs_images_local_memory_and_a_reference_that_writes_in_place(self):
        record = np.dtype([("tag", "u1"), ("weights", "f4", 2)], align=True)
        pixels = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        records = np.zeros((3, 2), record, order="F")

        def reference(out, image, sampler, bias, shared):
            out["tag"] = bias["tag"]
            out["weights"] = image[..., :2].transpose(1, 0, 2) + bias["weights"]

        source = self.folder / "k.cl"
        source.write_text("""typedef struct { uchar tag; float weights[2]; } record;
            kernel void k(global record *out, read_only image2d_t image, sampler_t s, record bias, local float2 *t) {
                const int x = get_global_id(0), y = get_global_id(1);
                t[x] = read_imagef(image, s, (int2)(x, y)).xy;
                out[x + 3 * y] = (record){bias.tag, {t[x].x + bias.weights[0], t[x].y + bias.weights[1]}};
            }""")
        given = {"out": records, "image": hone.Image(pixels), "s": hone.Sampler(),
                 "bias": np.array((7, [0.5, -1]), record), "t": hone.Local("2 * block_size_x")}
        result = hone.tune(source, given, {"block_size_x": [3]}, size=(3, 2), reference=reference, progress=False, jobs=1)
        self.assertEqual(result.best, {"block_size_x": 3})


class Writing(InFolder):
    def write(self, parameters=None, **options):
        with mock.patch("hone._tune.run", return_value={"points": []}):
            scale(parameters, spec=self.spec, **options)

    def hone(self, command, *words):
        return subprocess.run(["hone", command, self.spec, *words], check=True, capture_output=True, text=True).stdout

    def test_constraints_mean_what_they_do_in_python(self):
        space = {"A": [0, 1, 2, 6], "end": [-3, 2, 4], "F": [0.5, 2.0], "B": [False, True], "S": ["a", "b"]}
        for constraint in ["1 <= A < end or not A % 2 == 0", "A - (end - 1) * 2 > F", "A // end == -1", "A / 4 == F",
                           "A and end > 0", "B + A == 2", "S == 'a' or min(A, end) in (2, -3)", "A ** 2 <= end",
                           "all(A >= each for each in (end, 1))"]:
            wanted = sum(bool(eval(constraint, dict(zip(space, values)))) for values in itertools.product(*space.values()))
            with self.subTest(constraint):
                self.write(space, constraints=[constraint])
                self.assertEqual(int(self.hone("space", "--count")), wanted)
        self.write(space, constraints=[lambda p: p["B"] and p["A"] > p["F"], lambda S, A: S == "a" and 6 // A == 3])
        self.assertEqual(int(self.hone("space", "--count")), 3)

    def test_an_answer_is_saved_in_the_order_of_its_array(self):
        grid = x.reshape(4, 25)
        for output, order in (x, "C"), (grid, "C"), (np.asfortranarray(grid), "F"):
            self.write(arguments=[output, *arguments[1:]], answer={"arg0": grid})
            np.testing.assert_array_equal(np.load(self.folder / "kept.arg0.answer.npy").ravel(), grid.ravel(order))

    def test_text_stays_text(self):
        for text in ['"; error("ran") --', "]] .. x", "a\\", "\\065\n", "é\t${x}"]:
            self.write({"T": [text]}, constraints=f"T == {text!r}", kernel=text)
            self.assertEqual(json.loads(self.hone("gen", "--json"))["parameters"], {"T": text})

    def test_mistakes_are_named(self):
        for error, message, options in [
            (ValueError, "either `answer` or `reference`", {"answer": None}),
            (ValueError, "an entry for each argument", {"answer": x}),
            (ValueError, "its 3 elements", {"answer": {"arg0": x[:3]}}),
            (ValueError, "same number of dimensions", {"size": (10, 10)}),
            (ValueError, "block_size_x", {"group": None}),
            (ValueError, "the source has a, b", {"source": "kernel void a() {} __kernel void b() {} // kernel void c()"}),
            (ValueError, "name that C would accept", {"parameters": {"a = 1, b": [1]}}),
            (NameError, "WRNG", {"constraints": "WRNG > 0"}),
            (TypeError, "not list", {"arguments": [x, [1, 2], 2.5, 100]}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                self.write(**options)
        self.assertRaisesRegex(hone.HoneError, "evls", scale, evls=3)
        self.spec.write_text("return 'mine'")
        self.assertRaises(FileExistsError, self.write)
