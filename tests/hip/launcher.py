"""Uses the launcher of the bundle `kernels`, which the Rust test has written."""

import unittest
from dataclasses import replace
from typing import Any

import kernels
from torch import Tensor, tensor


def floats(count: int, device: int = 0) -> Tensor:
    return tensor(range(count), (count,), "float32", device)


class Launcher(unittest.TestCase):
    def refuses(self, kind: type[Exception], text: str, *call: Any) -> None:
        with self.assertRaisesRegex(kind, text):
            kernels.launch(*call)

    def test_slices_on_each_device(self) -> None:
        for device in (0, 1):
            x, y = floats(300, device), floats(300, device)
            kernels.saxpy(2, x, y, 2.0)
            kernels.saxpy(0, x, y, 2.0)
            self.assertEqual(y.values(), [3.0 * i for i in range(300)])

    def test_matrices_with_strides(self) -> None:
        a = replace(tensor([i % 5 for i in range(48)], (3, 16), "float16", 1), shape=(3, 11))
        b = replace(tensor([i % 3 for i in range(11)], (1, 11), "float16", 1), strides=(1, 1))
        c = tensor([0] * 3, (3, 1), "float32", 1)
        kernels.gemm_f16((1, 1), a, b, c)
        self.assertEqual(c.values(), [sum((16 * row + k) % 5 * (k % 3) for k in range(11)) for row in range(3)])

    def test_numbers(self) -> None:
        out = floats(8)
        kernels.awkward(1, out, -3, 1.5, 0.3, True, 12)
        self.assertEqual(out.values()[:4], [-3.0, 1.5, 0.30078125, 12.0])
        self.refuses(ValueError, "is -129, which is no i8", "awkward", 1, out, -129, 0, 0, True, 4)
        self.refuses(ValueError, "must be a multiple of 4", "awkward", 1, out, 0, 0, 0, True, 5)
        self.refuses(TypeError, "argument int", "awkward", 1, out, 0.5, 0, 0, True, 4)
        self.refuses(ValueError, "elements of 128 bits", "awkward", 1, floats(7), 0, 0, 0, True, 4)

    def test_refusals(self) -> None:
        x, y = floats(8), floats(8)
        for kind, text, arguments in [
            (TypeError, r"takes 3 arguments \(x, y, a\), not 2", (x, y)),
            (TypeError, "argument x: must be a tensor on a GPU", (replace(x, is_cuda=False), y, 1)),
            (TypeError, "must hold float32, and holds int32", (replace(x, dtype="torch.int32"), y, 1)),
            (TypeError, "argument a: must be a number", (x, y, "1")),
            (ValueError, "must be contiguous", (replace(x, shape=(4,), strides=(2,)), y, 1)),
            (ValueError, "under 4 GiB", (replace(x, shape=(1 << 30,)), y, 1)),
            (ValueError, "x and y overlap", (x, replace(x, address=x.address + 28), 1)),
            (ValueError, "different devices", (x, floats(8, 1), 1)),
            (RuntimeError, "is a gfx803, and the kernels are for", (floats(8, 2), floats(8, 2), 1)),
        ]:
            self.refuses(kind, text, "saxpy", 1, *arguments)
        self.refuses(ValueError, "along each axis", "saxpy", 1 << 24, x, y, 1)
        self.refuses(ValueError, "along each axis", "saxpy", -1, x, y, 1)
        self.refuses(ValueError, "more than this GPU's", "saxpy", (1, 65537), floats(8, 1), floats(8, 1), 1)
        self.refuses(ValueError, "there is no kernel other", "other", 1)
        self.assertFalse(hasattr(kernels, "other"))

        a, c = tensor([0] * 32, (2, 16), "float16", 0), tensor([0] * 4, (2, 2), "float32", 0)
        for text, left, result in [
            ("aligned to 16 bytes", replace(a, address=a.address + 2), c),
            ("strides of whole 16 bytes", replace(a, shape=(2, 3), strides=(3, 1)), c),
            ("contiguous in its last dimension", replace(a, shape=(16, 2), strides=(1, 16)), c),
            ("must have 2 dimensions", replace(a, shape=(32,), strides=(1,)), c),
            ("its elements overlap", a, replace(c, strides=(0, 1))),
        ]:
            self.refuses(ValueError, text, "gemm_f16", 1, left, a, result)


unittest.main()
