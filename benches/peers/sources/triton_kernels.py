"""The Triton peers, compiled ahead of time. Needs neither a GPU nor torch.

    triton_kernels.py KERNEL ARCH FILE [--runs N] [NAME=INT ...]

Writes the code object to FILE. Prints, as JSON, the dynamic LDS that a launch must supply and the time of each
compilation; none of them uses a cache. Each NAME=INT is an option of Triton's compiler.

Pointers are taken to be 16-byte aligned and to address under 2 GiB, as Triton's JIT takes those of ordinary tensors.
Triton adds two scratch pointers to the arguments, which may be null.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, CompiledKernel


@triton.jit
def saxpy(x: tl.tensor, y: tl.tensor, a: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    """y[i] = a * x[i] + y[i] for i < n. Grid: ceil(n / BLOCK)."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    tl.store(y + i, tl.fma(a, tl.load(x + i, inside), tl.load(y + i, inside)), inside)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    """Three passes over a row of any length, as softmax.cl. Grid: rows."""
    x += tl.program_id(0) * cols
    y += tl.program_id(0) * cols
    lane = tl.arange(0, BLOCK)
    tops = tl.full((BLOCK,), float("-inf"), tl.float32)
    for c in range(0, cols, BLOCK):
        tops = tl.maximum(tops, tl.load(x + c + lane, c + lane < cols, float("-inf")))
    top = tl.max(tops, 0)
    sums = tl.zeros((BLOCK,), tl.float32)
    for c in range(0, cols, BLOCK):
        sums += tl.exp2((tl.load(x + c + lane, c + lane < cols, float("-inf")) - top) * 1.44269504)
    scale = 1.0 / tl.sum(sums, 0)
    for c in range(0, cols, BLOCK):
        v = tl.load(x + c + lane, c + lane < cols)
        tl.store(y + c + lane, tl.exp2((v - top) * 1.44269504) * scale, c + lane < cols)


@triton.jit
def softmax_row(x: tl.tensor, y: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    """The usual Triton form: a row of at most BLOCK stays in registers. Grid: rows."""
    c = tl.arange(0, BLOCK)
    at = tl.program_id(0) * cols + c
    v = tl.load(x + at, c < cols, float("-inf"))
    e = tl.exp2((v - tl.max(v, 0)) * 1.44269504)
    tl.store(y + at, e * (1.0 / tl.sum(e, 0)), c < cols)


@triton.jit
def gemm_f16(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    """C = A * B^T, with the contract of gemm_f16.cl. Grid: (n / BN, m / BM)."""
    tl.assume(n > 0)
    tl.assume(k >= BK)
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    cols = tl.program_id(0) * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    pa = a + (rows[:, None] * k + depth[None, :])
    pb = b + (cols[None, :] * k + depth[:, None])
    acc = tl.zeros((BM, BN), tl.float32)
    for _ in range(0, k // BK):
        acc = tl.dot(tl.load(pa), tl.load(pb), acc)
        pa += BK
        pb += BK
    tl.store(c + (rows[:, None] * n + cols[None, :]), acc)


class Peer(NamedTuple):
    function: triton.JITFunction
    types: str
    constants: dict[str, int]
    multiples_of_16: str


PEERS: dict[str, Peer] = {
    "saxpy": Peer(saxpy, "*fp32 *fp32 fp32 i32", {"BLOCK": 256}, ""),
    "saxpy_x4": Peer(saxpy, "*fp32 *fp32 fp32 i32", {"BLOCK": 1024}, "n"),
    "softmax": Peer(softmax, "*fp32 *fp32 i32", {"BLOCK": 256}, ""),
    "softmax_row": Peer(softmax_row, "*fp32 *fp32 i32", {"BLOCK": 4096}, "cols"),
    "gemm_f16": Peer(gemm_f16, "*fp16 *fp16 *fp32 i32 i32 i32", {"BM": 128, "BN": 128, "BK": 32}, "m n k"),
}


def compile_peer(peer: Peer, arch: str, overrides: dict[str, int]) -> tuple[CompiledKernel, float]:
    """Gives the kernel, and the seconds that it took."""
    types = peer.types.split() + ["constexpr"] * len(peer.constants)
    signature = dict(zip(peer.function.arg_names, types))
    attributes: dict[tuple[int], list[list[str | int]]] = {}
    for index, (argument, kind) in enumerate(signature.items()):
        if kind.startswith("*"):
            attributes[(index,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
        elif argument in peer.multiples_of_16.split():
            attributes[(index,)] = [["tt.divisibility", 16]]
    wave = 64 if arch.startswith("gfx9") else 32
    options = {"num_warps": 256 // wave, "num_stages": 2} | overrides
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.perf_counter()
        source = ASTSource(peer.function, signature, peer.constants, attributes)
        kernel = triton.compile(source, GPUTarget("hip", arch, wave), options)
        return kernel, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernel", choices=PEERS)
    parser.add_argument("arch")
    parser.add_argument("file", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--runs", type=int, default=1)
    args = parser.parse_args()
    overrides = {name: int(value) for name, value in (option.split("=") for option in args.options)}

    runs = [compile_peer(PEERS[args.kernel], args.arch, overrides) for _ in range(args.runs)]
    kernel = runs[0][0]
    args.file.write_bytes(kernel.asm["hsaco"])
    print(json.dumps({"dynamic_lds": kernel.metadata.shared, "seconds": [seconds for _, seconds in runs]}))


if __name__ == "__main__":
    main()
