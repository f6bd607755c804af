"""Launches the kernel `everything` of the bundle `kernels` twice and prints its results, then checks other calls."""

import unittest
from dataclasses import replace
from typing import Any, NamedTuple

import kernels
import numpy as np
import torch


class Settings(NamedTuple):
    """In another order than the kernel's."""

    pair: tuple[bool, float]
    taps: Any
    extra: Any
    shift: int


records = np.zeros(4, kernels.Block)
for n in range(4):
    sign = kernels.Sign.Plus if n % 2 else kernels.Sign.Minus
    records[n] = (n != 2, n - 3, [(0, 0), ((n + 1) / 2, [0, 0, -2 * n - 1])], sign)
blocks = torch.from_bytes(records.tobytes(), (records.nbytes,), "uint8", 0)
bias, y = (torch.tensor([0.25, 0.5, 0.75, 1], (4,), "float32", 0) for _ in range(2))
settings = {"shift": -2, "extra": None, "taps": [0, 1.5], "pair": (True, 8)}
usual = {"blocks": blocks, "bias": None, "act": "Keep", "settings": settings, "y": y}


def run(lds_bytes: Any = 16, **changed: Any) -> list[float]:
    kernels.everything(1, *(usual | changed).values(), lds_bytes=lds_bytes)
    return y.values()


run(bias=bias, act=kernels.Act.Square, settings=Settings((True, 8), np.array([0, 1.5]), bias, -2))
print(y.data().hex())
plain = run()
print(y.data().hex())

assert run(settings=(-2, None, (0, 1.5), [True, 8]), act=0) == plain
assert run(bias=replace(bias, address=0, shape=(0,))) == [x + 100 for x in plain], "an empty tensor is Some"
record = np.zeros(1, [("shift", "i1"), ("extra", "O"), ("taps", "<u2", 2), ("pair", kernels.Settings["pair"])])
record[0] = (-2, None, [0, 0x3FC0], (True, 8))
assert run(settings=record[0]) == plain

table = torch.from_bytes(np.array([bias.data_ptr(), 0], "<i8").tobytes(), (2,), "int64", 0)
kernels.layers(1, table, None, y)
assert y.values() == [1, -1, -1, -1]

elsewhere = torch.tensor([1], (1,), "float32", 1)
refusals: list[tuple[type[Exception], str, dict[str, Any]]] = [
    (TypeError, "give lds_bytes", {"lds_bytes": None}),
    (ValueError, "room for 0 to 65536", {"lds_bytes": 65537}),
    (TypeError, "argument y: must be a tensor", {"y": None}),
    (TypeError, "must hold int8 or uint8", {"blocks": bias}),
    (ValueError, "aligned to 8 bytes", {"blocks": replace(blocks, address=blocks.address + 4)}),
    (ValueError, "elements of 256 bits", {"blocks": replace(blocks, shape=(33,))}),
    (ValueError, "argument act: is 2, which is none of", {"act": 2}),
    (TypeError, "must be a dict or a tuple", {"settings": 1}),
    (ValueError, "must have the fields", {"settings": settings | {"other": 1}}),
    (ValueError, "settings.taps: must have 2 items", {"settings": settings | {"taps": [1]}}),
    (ValueError, "settings.shift: is 128, which is no i8", {"settings": settings | {"shift": 128}}),
    (TypeError, "settings.extra: must hold float32", {"settings": settings | {"extra": blocks}}),
    (ValueError, "different devices", {"settings": settings | {"extra": elsewhere}}),
]
for kind, text, changed in refusals:
    with unittest.TestCase().assertRaisesRegex(kind, text):
        run(**changed)
