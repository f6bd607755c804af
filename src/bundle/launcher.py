"""Launches a bundle of Wavesmith kernels on PyTorch's tensors. Written by Wavesmith.

Keep this file beside the manifest and the code objects of the same name. Each kernel is a function of this module:

    saxpy(groups, x, y, 2.0)  # or launch("saxpy", groups, x, y, 2.0)

`groups` is a number of workgroups, or a tuple of up to three. The kernel goes to PyTorch's current stream on the
tensors' device, and the call returns at once. An argument that does not suit raises TypeError or ValueError, and
nothing runs. Once a kernel has faulted, HIP runs no other in this process, and a launch raises Fault.

A kernel with dynamic LDS also takes `lds_bytes=`. Each struct in the kernels' arguments is a NumPy dtype of this
module, and each enum an IntEnum.
"""

from __future__ import annotations

import ctypes
import enum
import functools
import itertools
import json
import math
import operator
import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import torch

_MANIFEST: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
if _MANIFEST["version"] > 1:
    raise ImportError(f"the manifest of {__name__} has format {_MANIFEST['version']}; use the launcher written with it")

# Integers of one size pass for each other, and the small floats may come packed in bytes, and nibbles in words too.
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
    "u4": ("uint8", "int8", "int32", "uint32"),
    "i4": ("uint8", "int8", "int32", "uint32"),
    "e8m0": ("float8_e8m0fnu", "uint8"),
} | {f"{sign}{bits}": (f"int{bits}", f"uint{bits}") for sign in "iu" for bits in (8, 16, 32, 64)}


class Fault(RuntimeError):
    """A kernel has faulted, on any GPU of this process."""


def _loaded_hip() -> ctypes.CDLL:
    """The loader knows a library that it has loaded by the name inside it, wherever PyTorch keeps the file."""
    for name in ("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"):
        try:
            return ctypes.CDLL(name, mode=os.RTLD_NOLOAD)
        except OSError:
            continue
    raise RuntimeError("PyTorch has not loaded libamdhip64; use its build for ROCm, or set WAVESMITH_HIP_LIBRARY")


@functools.cache
def _hip() -> ctypes.CDLL:
    """The runtime that PyTorch uses, since a stream means nothing to another copy."""
    named = os.environ.get("WAVESMITH_HIP_LIBRARY")
    hip = ctypes.CDLL(named) if named else _loaded_hip()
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
    target: dict[str, Any] = _MANIFEST["targets"][name]
    return target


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
    """The nearest number, ties to even. A finite value that rounds to infinity raises OverflowError."""
    if kind != "bf16":
        return int.from_bytes(struct.pack({"f16": "<e", "f32": "<f", "f64": "<d"}[kind], value), "little")
    if math.isfinite(value):
        # Going through f32 would round twice. A bf16 has 8 significant bits, and none below 2^-133.
        unit = math.ldexp(1, max(math.frexp(value)[1] - 8, -133))
        value = math.copysign(round(value / unit) * unit, value)
    return _float_bits("f32", value) >> 16


def _value(declared: dict[str, Any], value: Any) -> int:
    """A number's bits. A float of 8 bits or fewer is given as its code."""
    kind = declared["type"]
    if isinstance(value, torch.Tensor):
        raise TypeError("must be a number, and is a tensor")
    # NumPy's scalars have no dimensions, and give the Python number that they hold.
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if kind in ("f16", "bf16", "f32", "f64"):
        if not isinstance(value, Real):
            raise TypeError(f"must be a number, and is a {type(value).__name__}")
        return _float_bits(kind, float(value))
    bits: int = 1 if kind == "bool" else declared["bits"]
    number, least = operator.index(value), -(1 << bits - 1) if kind.startswith("i") else 0
    _require(least <= number < least + (1 << bits), f"is {number}, which is no {kind}")
    _require(number % declared["multiple_of"] == 0, f"is {number}, and must be a multiple of {declared['multiple_of']}")
    return number % (1 << bits)


def _query(tensor: torch.Tensor, method: str) -> int:
    """What the method says, or 0 for a kind of tensor that lacks it."""
    return int(getattr(tensor, method)()) if hasattr(tensor, method) else 0


def _require_memory(tensor: torch.Tensor) -> None:
    """A kernel sees only bytes, so they must exist and be the tensor's values."""
    # PyTorch adds a view's offset even to the null address of a storage that is fake or has been freed.
    storage = tensor.data_ptr() - _query(tensor, "storage_offset") * tensor.element_size()
    _require(storage > 0 or tensor.numel() == 0, "has elements but no memory, as a fake or a freed tensor does")
    _require(not _query(tensor, "is_neg"), "is a negative view, whose memory has the other sign; call resolve_neg()")
    _require(not _query(tensor, "is_conj"), "is a conjugate view, whose memory is not conjugated; call resolve_conj()")


def _tensor(declared: dict[str, Any], tensor: Any) -> list[int]:
    """The address, then any sizes and strides, in the kernel's elements."""
    if not isinstance(tensor, torch.Tensor) or not tensor.is_cuda:
        raise TypeError("must be a tensor on a GPU")
    _require_memory(tensor)
    dtype, dtypes = str(tensor.dtype).removeprefix("torch."), _DTYPES[declared["type"]]
    aligned, factor, size = declared["aligned"], declared["multiple_of"], tensor.element_size()
    # Structs come as bytes, or as numbers of the type that all their fields have.
    if layout := declared.get("layout"):
        dtypes += tuple(other for other in _DTYPES.get(layout["type"], ()) if other not in dtypes)
        aligned = max(aligned, layout["align"])
    if dtype not in dtypes:
        raise TypeError(f"must hold {' or '.join(dtypes)}, and holds {dtype}")
    # A bool takes a byte, although the first release's manifests give it one bit.
    bits: int = (8 if declared["type"] == "bool" else declared["bits"]) * declared["count"]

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
    _require(length % factor == 0, f"is {length} long, which is no multiple of {factor}")
    # An empty tensor may be at null, and is still not None. Any aligned address will do, since it has no element.
    return [tensor.data_ptr() or (max(aligned, size) if declared.get("optional") else 0), *rest]


def _by_name(value: Any, layout: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of a dict, a named tuple or a record of NumPy's. None for anything else."""
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields") and layout["name"]:
        return dict(zip(value._fields, value))
    if getattr(value, "ndim", None) != 0 or not getattr(value.dtype, "names", None):
        return None
    given = {name: value[name] for name in value.dtype.names}
    # This module's dtypes hold a bf16 as its bits.
    for name in (field["name"] for field in layout["fields"] if field["layout"]["type"] == "bf16"):
        if name in given and given[name].dtype == "<u2":
            given[name] = (given[name].astype("<u4") << 16).astype("<u4").view("<f4")
    return given


def _parts(layout: dict[str, Any], value: Any) -> list[tuple[str, int, dict[str, Any], Any]]:
    """The path, offset, layout and value of each field of a struct, or element of an array."""
    if layout["kind"] == "struct":
        places = [(f".{field['name']}", field["offset"], field["layout"]) for field in layout["fields"]]
    else:
        places = [(f"[{i}]", i * layout["element"]["bytes"], layout["element"]) for i in range(layout["length"])]
    names = [field["name"] for field in layout.get("fields", ())]
    if layout["kind"] == "struct" and (given := _by_name(value, layout)) is not None:
        _require(set(given) == set(names), f"must have the fields {names}, and has {list(given)}")
        value = [given[name] for name in names]
    elif isinstance(value, torch.Tensor) or not (isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0):
        wanted = "a dict or a tuple" if layout["kind"] == "struct" else "a list"
        raise TypeError(f"must be {wanted}, and is a {type(value).__name__}")
    _require(len(value) == len(places), f"must have {len(places)} items, and has {len(value)}")
    return [(*place, item) for place, item in zip(places, value)]


def _blame(symbol: str, name: str, error: Exception) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{symbol}: argument {name}: {error}")


def _leaves(
    symbol: str, name: str, offset: int, layout: dict[str, Any], value: Any
) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each number and pointer in a struct, an array or an enum, as if it were an argument of its own."""
    try:
        parts = _parts(layout, value) if layout["kind"] in ("struct", "array") else None
        if layout["kind"] == "enum":
            variants = layout["variants"]
            number = variants.get(value) if isinstance(value, str) else operator.index(value)
            _require(number in variants.values(), f"is {value!r}, which is none of {variants}")
            value = number
    except (TypeError, ValueError) as error:
        raise _blame(symbol, name, error) from None
    if parts is not None:
        for path, within, inner, item in parts:
            yield from _leaves(symbol, name + path, offset + within, inner, item)
        return
    leaf = {"name": name, "aligned": 1, "multiple_of": 1, "fields": [{"offset": offset, "bytes": layout["bytes"]}]}
    if layout["kind"] == "pointer":
        yield leaf | layout["to"] | {"form": "pointer", "mutable": layout["mutable"]}, value
    else:
        bits = {"f4": 4, "f6": 6}.get(layout["type"][:2], 8 * layout["bytes"])
        yield leaf | {"form": "value", "mutable": False, "type": layout["type"], "bits": bits}, value


def _may_overlap(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether two tensors share a byte. It is also true if their strides are too irregular to tell quickly.

    Count a's indexes up from its first byte, and b's down from its last. They meet at a byte exactly if the indexes
    times their strides add up to the distance between those two ends. This looks for such indexes, from the largest
    stride down. Slices of one tensor have the same strides, which leaves only a few choices for each.
    """
    if a.numel() == 0 or b.numel() == 0:
        return False
    steps_a, steps_b = _steps(a), _steps(b)
    reach_a, reach_b = (sum(stride * most for stride, most in steps) for steps in (steps_a, steps_b))
    distance, reach = b.data_ptr() + reach_b - a.data_ptr(), reach_a + reach_b
    if not 0 <= distance <= reach:
        return False
    merged: dict[int, int] = {}
    for stride, most in steps_a + steps_b:
        merged[stride] = merged.get(stride, 0) + most
    remainders = {distance}
    for stride, most in sorted(merged.items(), reverse=True):
        reach -= stride * most
        # An index must leave a remainder that the smaller strides can still reach.
        choices = [range(max(r - most * stride, r % stride), min(r, reach) + 1, stride) for r in remainders]
        if sum(map(len, choices)) > 1 << 20:
            return True
        remainders = set().union(*choices)
    return 0 in remainders


def _steps(tensor: torch.Tensor) -> list[tuple[int, int]]:
    """The stride in bytes and the greatest index of each dimension that moves. An element's bytes count as one."""
    size = tensor.element_size()
    steps = [(stride * size, extent - 1) for extent, stride in zip(tensor.shape, tensor.stride())] + [(1, size - 1)]
    return [(stride, most) for stride, most in steps if stride and most]


def _bind(symbol: str, kernel: dict[str, Any], arguments: Sequence[Any]) -> list[tuple[dict[str, Any], Any]]:
    """Pairs each number and tensor with its declaration. A None is left out, since its bytes are all zero."""
    names = [declared["name"] for declared in kernel["arguments"]]
    if len(arguments) != len(names):
        raise TypeError(f"{symbol} takes {len(names)} arguments ({', '.join(names)}), not {len(arguments)}")
    bound: list[tuple[dict[str, Any], Any]] = []
    for declared, argument in zip(kernel["arguments"], arguments):
        if declared["form"] == "value" and "layout" in declared:
            bound += _leaves(symbol, declared["name"], declared["fields"][0]["offset"], declared["layout"], argument)
        else:
            bound.append((declared, argument))
    return [(d, a) for d, a in bound if a is not None or not (d["form"] == "pointer" or d.get("optional"))]


def _pack(symbol: str, size: int, bound: list[tuple[dict[str, Any], Any]]) -> bytes:
    packed = bytearray(size)
    for declared, argument in bound:
        try:
            numbers = [_value(declared, argument)] if declared["form"] == "value" else _tensor(declared, argument)
            for field, number in zip(declared["fields"], numbers):
                packed[field["offset"] : field["offset"] + field["bytes"]] = number.to_bytes(field["bytes"], "little")
        except (TypeError, ValueError, OverflowError) as error:
            raise _blame(symbol, declared["name"], error) from None

    # As in Rust, what a kernel writes through a reference, it reaches in no other way.
    borrowed = [(d, a) for d, a in bound if d["form"] in ("slice", "strided")]
    for (first, a), (second, b) in itertools.combinations(borrowed, 2):
        if (first["mutable"] or second["mutable"]) and _may_overlap(a, b):
            raise ValueError(f"{symbol}: arguments {first['name']} and {second['name']} overlap, and one is written")
    return bytes(packed)


def _mark_written(bound: list[tuple[dict[str, Any], Any]]) -> None:
    """Autograd notices by its version that a tensor has changed since it was saved for a gradient."""
    for declared, tensor in bound:
        # A tensor that was made in inference mode has no version.
        if declared["mutable"] and hasattr(torch, "autograd") and not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)


def _devices(values: Iterable[Any]) -> Iterator[int]:
    """Those of the tensors among the values, and in their fields."""
    for value in values:
        if isinstance(value, torch.Tensor) and value.is_cuda:
            yield value.device.index
        elif isinstance(value, (dict, list, tuple)):
            yield from _devices(value.values() if isinstance(value, dict) else value)


def _dynamic_lds(symbol: str, kernel: dict[str, Any], given: int | None) -> int:
    most = kernel.get("max_dynamic_lds_bytes")
    if (most is None) != (given is None):
        raise TypeError(f"{symbol} has " + ("dynamic LDS, so give lds_bytes" if given is None else "no dynamic LDS"))
    size = operator.index(given or 0)
    _require(0 <= size <= (most or 0), f"{symbol}: lds_bytes is {size}, and this GPU has room for 0 to {most}")
    return size


def launch(symbol: str, groups: int | Sequence[int], *arguments: Any, lds_bytes: int | None = None) -> None:
    """Queues a kernel on the current stream of its tensors' device."""
    devices = set(_devices(arguments))
    _require(len(devices) <= 1, f"{symbol}: the tensors are on different devices")
    device = devices.pop() if devices else torch.cuda.current_device()
    kernels = _target(device)["kernels"]
    _require(symbol in kernels, f"there is no kernel {symbol}; the kernels are {', '.join(kernels)}")
    kernel = kernels[symbol]
    bound, lds = _bind(symbol, kernel, arguments), _dynamic_lds(symbol, kernel, lds_bytes)
    packed, workgroup = _pack(symbol, kernel["argument_bytes"], bound), kernel["workgroup"]

    grid = [operator.index(count) for count in (groups if isinstance(groups, Sequence) else [groups])]
    _require(1 <= len(grid) <= 3, f"{symbol}: a grid has 1 to 3 dimensions")
    grid += [1] * (3 - len(grid))
    fits = all(0 <= count * size < 1 << 32 for count, size in zip(grid, workgroup))
    _require(fits, f"{symbol}: {grid} groups of {workgroup} are not 0 to 2^32 - 1 work-items along each axis")
    most = _target(device)["max_groups"]
    _require(all(map(operator.le, grid, most)), f"{symbol}: {grid} groups are more than this GPU's {most}")
    if 0 in grid:
        return
    _mark_written(bound)
    buffer, size = ctypes.create_string_buffer(packed), ctypes.c_size_t(len(packed))
    # The keys are HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE and HIP_LAUNCH_PARAM_END.
    extra = (ctypes.c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 3)
    hip = _hip()
    try:
        with torch.cuda.device(device):
            stream = torch.cuda.current_stream(device).cuda_stream
            _call("hipModuleLaunchKernel", _function(device, symbol), *grid, *workgroup, lds, stream, None, extra)
    except RuntimeError as error:
        # After a fault every call of HIP fails, PyTorch's and this one too. A refused launch can give the same status.
        if hip.hipGetDevice(ctypes.byref(ctypes.c_int())):
            raise Fault(f"a kernel faulted: {error}") from error
        raise


def _named_layouts(node: Any, name: str) -> Iterator[dict[str, Any]]:
    """The structs and enums of that name, anywhere in a part of the manifest."""
    if isinstance(node, dict) and node.get("kind") in ("struct", "enum") and node["name"] == name:
        yield node
    if isinstance(node, (dict, list)):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _named_layouts(inner, name)


def _numpy_format(layout: dict[str, Any]) -> Any:
    """What numpy.dtype takes for it. A float that NumPy lacks is its bits, and a pointer is its address."""
    if layout["kind"] == "array":
        return _numpy_format(layout["element"]), (layout["length"],)
    if layout["kind"] == "struct":
        fields = layout["fields"]
        return {
            "names": [field["name"] for field in fields],
            "formats": [_numpy_format(field["layout"]) for field in fields],
            "offsets": [field["offset"] for field in fields],
            "itemsize": layout["bytes"],
        }
    letter = {"bool": "b", "f16": "f", "f32": "f", "f64": "f"}.get(layout["type"], "u")
    return f"<{'i' if layout['type'].startswith('i') else letter}{layout['bytes']}"


@functools.cache
def _host_type(name: str) -> Any:
    layouts = list(_named_layouts(_MANIFEST, name))
    if not layouts:
        raise AttributeError(f"{__name__} has no kernel {name}, and no such type")
    if any(layout != layouts[0] for layout in layouts):
        raise AttributeError(f"{__name__} has several types called {name}")
    if layouts[0]["kind"] == "enum":
        return enum.IntEnum(name, layouts[0]["variants"])
    # Nothing else needs NumPy.
    import numpy

    return numpy.dtype(_numpy_format(layouts[0]))


def __getattr__(name: str) -> Any:
    if any(name in target["kernels"] for target in _MANIFEST["targets"].values()):
        return functools.partial(launch, name)
    return _host_type(name)
