"""As much of PyTorch as the launcher uses, over the emulated HIP runtime."""

from __future__ import annotations

import contextlib
import ctypes
import math
import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

hip = ctypes.CDLL(os.environ["WAVESMITH_HIP_LIBRARY"])
FORMATS: dict[str, str] = {"torch.float16": "e", "torch.float32": "f", "torch.int32": "i", "torch.uint8": "B"}


class cuda:
    streams: dict[int, int] = {}

    @staticmethod
    def current_device() -> int:
        index = ctypes.c_int()
        assert hip.hipGetDevice(ctypes.byref(index)) == 0
        return index.value

    @staticmethod
    @contextlib.contextmanager
    def device(index: int) -> Iterator[None]:
        previous = cuda.current_device()
        assert hip.hipSetDevice(index) == 0
        yield
        assert hip.hipSetDevice(previous) == 0

    @staticmethod
    def current_stream(index: int) -> SimpleNamespace:
        if index not in cuda.streams:
            stream = ctypes.c_size_t()
            with cuda.device(index):
                assert hip.hipStreamCreate(ctypes.byref(stream)) == 0
            cuda.streams[index] = stream.value
        return SimpleNamespace(cuda_stream=cuda.streams[index])

    @staticmethod
    def get_device_properties(index: int) -> SimpleNamespace:
        return SimpleNamespace(gcnArchName=os.environ["EMULATED_HIP_DEVICES"].split()[index])


@dataclass
class Tensor:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    device: SimpleNamespace
    is_cuda: bool = True

    def data_ptr(self) -> int:
        return self.address

    def stride(self) -> tuple[int, ...]:
        return self.strides

    def numel(self) -> int:
        return math.prod(self.shape)

    def element_size(self) -> int:
        return struct.calcsize(FORMATS[self.dtype])

    def is_contiguous(self) -> bool:
        return self.strides == dense(self.shape)

    def values(self) -> list[float]:
        """Of a contiguous tensor. The kernels must be waiting on the current stream, and on no other."""
        data, index = ctypes.create_string_buffer(self.numel() * self.element_size()), self.device.index
        stream = ctypes.c_size_t(cuda.current_stream(index).cuda_stream)
        with cuda.device(index):
            assert hip.hipStreamQuery(None) == 0 and hip.hipStreamSynchronize(stream) == 0
            assert hip.hipMemcpy(data, ctypes.c_size_t(self.address), ctypes.c_size_t(len(data)), 2) == 0
        return list(struct.unpack(f"{self.numel()}{FORMATS[self.dtype]}", data.raw))


def dense(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def tensor(values: Sequence[float], shape: tuple[int, ...], dtype: str, index: int) -> Tensor:
    data, address = struct.pack(f"{len(values)}{FORMATS['torch.' + dtype]}", *values), ctypes.c_size_t()
    with cuda.device(index):
        assert hip.hipMalloc(ctypes.byref(address), ctypes.c_size_t(len(data))) == 0
        assert hip.hipMemcpy(address, data, ctypes.c_size_t(len(data)), 1) == 0
    return Tensor(address.value, shape, dense(shape), "torch." + dtype, SimpleNamespace(index=index))
