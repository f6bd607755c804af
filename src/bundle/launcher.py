"""Launches a bundle of Wavesmith kernels on PyTorch's tensors. Written by Wavesmith.

Keep this file beside the manifest and the code objects of the same name. Each kernel is a function of this module:

    saxpy(groups, x, y, 2.0)  # or launch("saxpy", groups, x, y, 2.0)

`groups` is a number of workgroups, or a tuple of up to three. The kernel goes to PyTorch's current stream on the
tensors' device, and the call returns at once. An argument that does not suit raises TypeError or ValueError, and
nothing runs.
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import json
import math
import operator
import os
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

_MANIFEST: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))

# Integers of one size pass for each other, and the small floats may come packed in bytes.
_DTYPES: dict[str, tuple[str, ...]] = {
    "bool": ("bool",),
    "f16": ("float16",),
    "bf16": ("bfloat16",),
    "f32": ("float32",),
    "f64": ("float64",),
    "f8e4m3": ("float8_e4m3fn", "uint8"),
    "f8e5m2": ("float8_e5m2", "uint8"),
    "f8e4m3fnuz": ("float8_e4m3fnuz", "uint8"),
    "f8e5m2fnuz": ("float8_e5m2fnuz", "uint8"),
    "f6e2m3": ("uint8",),
    "f6e3m2": ("uint8",),
    "f4e2m1": ("float4_e2m1fn_x2", "uint8"),
    "e8m0": ("float8_e8m0fnu", "uint8"),
} | {f"{sign}{bits}": (f"int{bits}", f"uint{bits}") for sign in "iu" for bits in (8, 16, 32, 64)}


@functools.cache
def _hip() -> ctypes.CDLL:
    """The runtime that PyTorch uses, since a stream means nothing to another copy."""
    bundled = Path(torch.__file__).parent / "lib" / "libamdhip64.so"
    hip = ctypes.CDLL(os.environ.get("WAVESMITH_HIP_LIBRARY") or (str(bundled) if bundled.exists() else bundled.name))
    hip.hipGetErrorName.restype = ctypes.c_char_p
    hip.hipModuleLaunchKernel.argtypes = [ctypes.c_void_p] + [ctypes.c_uint] * 7 + [ctypes.c_void_p] * 3
    return hip


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_hip(), name)(*arguments):
        raise RuntimeError(f"{name} failed with {_hip().hipGetErrorName(status).decode()} ({status})")


@functools.cache
def _target(device: int) -> dict[str, Any]:
    name = torch.cuda.get_device_properties(device).gcnArchName.split(":")[0]
    if name not in _MANIFEST["targets"]:
        raise RuntimeError(f"device {device} is a {name}, and the kernels are for {', '.join(_MANIFEST['targets'])}")
    return _MANIFEST["targets"][name]


@functools.cache
def _module(device: int) -> tuple[ctypes.c_void_p, bytes]:
    """The device must be current. HIP may keep pointing into the image, so that is kept too."""
    module, image = ctypes.c_void_p(), Path(__file__).with_name(_target(device)["code_object"]).read_bytes()
    _call("hipModuleLoadData", ctypes.byref(module), image)
    return module, image


@functools.cache
def _function(device: int, symbol: str) -> ctypes.c_void_p:
    function = ctypes.c_void_p()
    _call("hipModuleGetFunction", ctypes.byref(function), _module(device)[0], symbol.encode())
    return function


def _require(holds: bool, why: str) -> None:
    if not holds:
        raise ValueError(why)


def _float_bits(kind: str, value: float) -> int:
    if kind != "bf16":
        return int.from_bytes(struct.pack({"f16": "<e", "f32": "<f", "f64": "<d"}[kind], value), "little")
    bits = _float_bits("f32", value)
    return 0x7FC0 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def _value(declared: dict[str, Any], value: Any) -> int:
    """A number's bits. A float of 8 bits or fewer is given as its code."""
    kind, bits = declared["type"], declared["bits"]
    if isinstance(value, torch.Tensor):
        raise TypeError("must be a number, and is a tensor")
    if kind in ("f16", "bf16", "f32", "f64"):
        if not isinstance(value, (int, float)):
            raise TypeError(f"must be a number, and is a {type(value).__name__}")
        return _float_bits(kind, value)
    number, least = operator.index(value), -(1 << bits - 1) if kind.startswith("i") else 0
    _require(least <= number < least + (1 << bits), f"is {number}, which is no {kind}")
    _require(number % declared["multiple_of"] == 0, f"is {number}, and must be a multiple of {declared['multiple_of']}")
    return number % (1 << bits)


def _tensor(declared: dict[str, Any], tensor: Any) -> list[int]:
    """The address, then any sizes and strides, in the kernel's elements."""
    if not isinstance(tensor, torch.Tensor) or not tensor.is_cuda:
        raise TypeError("must be a tensor on a GPU")
    dtype, dtypes = str(tensor.dtype).removeprefix("torch."), _DTYPES[declared["type"]]
    if dtype not in dtypes:
        raise TypeError(f"must hold {' or '.join(dtypes)}, and holds {dtype}")
    size, bits, aligned = tensor.element_size(), declared["bits"] * declared["count"], declared["aligned"]

    def elements(stored: int) -> int:
        _require(stored * size * 8 % bits == 0, f"has {stored * size} bytes where elements of {bits} bits must fit")
        return stored * size * 8 // bits

    _require(tensor.data_ptr() % aligned == 0, f"is at {tensor.data_ptr():#x}, and must be aligned to {aligned} bytes")
    if declared["form"] == "strided":
        rank, shape, strides = len(declared["fields"]) // 2, tuple(tensor.shape), tensor.stride()
        _require(len(shape) == rank, f"must have {rank} dimensions, and has {len(shape)}")
        _require(shape[-1] <= 1 or strides[-1] == 1, "must be contiguous in its last dimension")
        # PyTorch gives any stride to a dimension that never steps.
        steps = [stride if extent > 1 else 0 for extent, stride in zip(shape, strides)]
        _require(all(step * size % aligned == 0 for step in steps[:-1]), f"must have strides of whole {aligned} bytes")
        span = 1
        for step, extent in sorted(zip(steps, shape)) if declared["mutable"] and 0 not in shape else []:
            _require(extent == 1 or step >= span, "is written, and its elements overlap")
            span += step * (extent - 1)
        length = elements(shape[-1])
        rest = [*shape[:-1], length, *map(elements, steps[:-1])]
        # A matrix's rows are never closer than they are long, even if there is only one.
        if shape[-2] <= 1:
            rest[-1] = length + -length % (8 * aligned)
        _require(rest[-1] >= length, "has rows that overlap")
    else:
        _require(tensor.is_contiguous(), "must be contiguous")
        length = elements(tensor.numel())
        rest = [length] if declared["form"] == "slice" else []
        _require(not rest or length <= declared["max_len"], f"has {length} elements, and a slice is under 4 GiB")
    _require(length % declared["multiple_of"] == 0, f"is {length} long, which is no multiple of {declared['multiple_of']}")
    return [tensor.data_ptr(), *rest]


def _extent(tensor: torch.Tensor) -> range:
    """The addresses from its first byte to its last."""
    last = sum(stride * (extent - 1) for extent, stride in zip(tensor.shape, tensor.stride()))
    return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size() * (tensor.numel() > 0))


def _pack(symbol: str, kernel: dict[str, Any], arguments: Sequence[Any]) -> bytes:
    names = [declared["name"] for declared in kernel["arguments"]]
    if len(arguments) != len(names):
        raise TypeError(f"{symbol} takes {len(names)} arguments ({', '.join(names)}), not {len(arguments)}")
    packed = bytearray(kernel["argument_bytes"])
    for declared, argument in zip(kernel["arguments"], arguments):
        try:
            numbers = [_value(declared, argument)] if declared["form"] == "value" else _tensor(declared, argument)
            for field, number in zip(declared["fields"], numbers):
                packed[field["offset"] : field["offset"] + field["bytes"]] = number.to_bytes(field["bytes"], "little")
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{symbol}: argument {declared['name']}: {error}") from None

    # As in Rust, what a kernel writes through a reference, it reaches in no other way.
    borrowed = [(d, _extent(a)) for d, a in zip(kernel["arguments"], arguments) if d["form"] in ("slice", "strided")]
    for (first, a), (second, b) in itertools.combinations(borrowed, 2):
        apart = max(a.start, b.start) >= min(a.stop, b.stop) or not (first["mutable"] or second["mutable"])
        _require(apart, f"{symbol}: arguments {first['name']} and {second['name']} overlap, and one is written")
    return bytes(packed)


def launch(symbol: str, groups: int | Sequence[int], *arguments: Any) -> None:
    """Queues a kernel on the current stream of its tensors' device."""
    devices = {a.device.index for a in arguments if isinstance(a, torch.Tensor) and a.is_cuda}
    _require(len(devices) <= 1, f"{symbol}: the tensors are on different devices")
    device = devices.pop() if devices else torch.cuda.current_device()
    kernels = _target(device)["kernels"]
    _require(symbol in kernels, f"there is no kernel {symbol}; the kernels are {', '.join(kernels)}")
    packed, workgroup = _pack(symbol, kernels[symbol], arguments), kernels[symbol]["workgroup"]

    grid = [operator.index(count) for count in (groups if isinstance(groups, Sequence) else [groups])]
    _require(1 <= len(grid) <= 3, f"{symbol}: a grid has 1 to 3 dimensions")
    grid += [1] * (3 - len(grid))
    fits = all(0 <= count * size < 1 << 32 for count, size in zip(grid, workgroup))
    _require(fits, f"{symbol}: {grid} groups of {workgroup} are not 0 to 2^32 - 1 work-items along each axis")
    most = _target(device)["max_groups"]
    _require(all(map(operator.le, grid, most)), f"{symbol}: {grid} groups are more than this GPU's {most}")
    if 0 in grid:
        return
    buffer, size = ctypes.create_string_buffer(packed), ctypes.c_size_t(len(packed))
    # The keys are HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE and HIP_LAUNCH_PARAM_END.
    extra = (ctypes.c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 3)
    with torch.cuda.device(device):
        stream = torch.cuda.current_stream(device).cuda_stream
        _call("hipModuleLaunchKernel", _function(device, symbol), *grid, *workgroup, 0, stream, None, extra)


def __getattr__(symbol: str) -> Callable[..., None]:
    if not any(symbol in target["kernels"] for target in _MANIFEST["targets"].values()):
        raise AttributeError(f"{__name__} has no kernel {symbol}")
    return functools.partial(launch, symbol)
