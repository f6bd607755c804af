"""The Triton peers, compiled ahead of time. Needs neither a GPU nor torch.

    triton_kernels.py KERNEL ARCH FILE [--runs N] [NAME=INT ...]

Writes the code object to FILE. Prints, as JSON, the dynamic LDS that a launch must supply and the CPU time of each
compilation; none of them uses a cache. Each NAME=INT is a constant of the kernel, or an option of Triton's compiler.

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


@triton.jit
def attend(
    acc: tl.tensor,
    top: tl.tensor,
    total: tl.tensor,
    q: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    stride: tl.tensor,
    rows: tl.tensor,
    scale: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    BN: tl.constexpr,
    MASKED: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Adds the keys from start to end to an online softmax."""
    for n in range(start, end, BN):
        scores = tl.dot(q, tl.load(keys + n * stride))
        if MASKED:
            scores = tl.where(rows[:, None] >= n + tl.arange(0, BN)[None, :], scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1) * scale)
        p = tl.exp2(scores * scale - new_top[:, None])
        shrink = tl.exp2(top - new_top)
        total = total * shrink + tl.sum(p, 1)
        acc = tl.dot(p.to(tl.float16), tl.load(values + n * stride), acc * shrink[:, None])
        top = new_top
    return acc, top, total


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    scale: tl.tensor,
    group: tl.tensor,
    q_batch: tl.tensor,
    kv_batch: tl.tensor,
    head_stride: tl.tensor,
    stride: tl.tensor,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    """Causal attention, with `group` query heads to each of k and v. The length is a multiple of BM, and BM of BN.

    Grid: (length / BM, query heads, batch). Only the blocks on the diagonal are masked.
    """
    tl.assume(stride > 0)
    tl.assume(head_stride > 0)
    tl.assume(q_batch > 0)
    tl.assume(kv_batch > 0)
    tl.assume(group > 0)
    first, head, batch = tl.program_id(0) * BM, tl.program_id(1), tl.program_id(2)
    rows, cols, depth = first + tl.arange(0, BM), tl.arange(0, BN), tl.arange(0, D)
    at = batch * q_batch + head * head_stride + rows[:, None] * stride + depth[None, :]
    shared = batch * kv_batch + head // group * head_stride
    keys = k + (shared + cols[None, :] * stride + depth[:, None])
    values = v + (shared + cols[:, None] * stride + depth[None, :])
    query = tl.load(q + at)
    scale *= 1.44269504
    acc = tl.zeros((BM, D), tl.float32)
    top = tl.full((BM,), float("-inf"), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    acc, top, total = attend(acc, top, total, query, keys, values, stride, rows, scale, 0, first, BN, False)
    acc, top, total = attend(acc, top, total, query, keys, values, stride, rows, scale, first, first + BM, BN, True)
    tl.store(o + at, (acc * (1.0 / total)[:, None]).to(tl.float16))


@triton.jit
def quarters(block: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """Splits the last of three axes, which is 4 long and lies in one work-item."""
    even, odd = tl.split(tl.reshape(block, (block.shape[0], block.shape[1], 2, 2)))
    first, third = tl.split(even)
    second, fourth = tl.split(odd)
    return first, second, third, fourth


@triton.jit
def gemv_int4(
    w: tl.tensor, scales: tl.tensor, x: tl.tensor, y: tl.tensor, k: tl.tensor, BM: tl.constexpr, BK: tl.constexpr
) -> None:
    """y = W x. A weight is (nibble - 8) times the scale of its 128; k is a multiple of BK. Grid: rows / BM.

    A work-item takes 32 weights of each row at a time, and the sum across work-items comes once, at the end.
    x is f16, read as pairs.
    """
    tl.assume(k >= BK)
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    chunks, four = tl.arange(0, BK // 32), tl.arange(0, 4)
    pitch = tl.multiple_of(k // 8, 4)
    acc = tl.zeros((BM, BK // 32), tl.float32)
    for step in range(0, k // BK):
        at = step * (BK // 32) + chunks
        words = quarters(tl.load(w + (rows[:, None, None] * pitch + 4 * at[None, :, None] + four[None, None, :])))
        scale = tl.load(scales + (rows[:, None] * (k // 128) + at[None, :] // 4))
        sums = tl.zeros((BM, BK // 32), tl.float32)
        plain = tl.zeros((1, BK // 32), tl.float32)
        for i in tl.static_range(4):
            pairs = quarters(tl.load(x + (16 * at[None, :, None] + 4 * i + four[None, None, :])))
            for j in tl.static_range(8):
                value = (pairs[j // 2] >> 16 * (j % 2)).to(tl.int16).to(tl.float16, bitcast=True).to(tl.float32)
                sums = tl.fma((words[i] >> 4 * j & 15).to(tl.float32), value, sums)
                plain += value
        acc += (sums - 8.0 * plain) * scale.to(tl.float32)
    tl.store(y + rows, tl.sum(acc, 1))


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
    "attention": Peer(
        attention,
        "*fp16 *fp16 *fp16 *fp16 fp32 i32 i32 i32 i32 i32",
        {"D": 128, "BM": 128, "BN": 64},
        "q_batch kv_batch head_stride stride",
    ),
    "gemv_int4": Peer(gemv_int4, "*i32 *fp16 *i32 *fp32 i32", {"BM": 4, "BK": 2048}, "k"),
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
    options = {"num_warps": 256 // wave, "num_stages": 2}
    options |= {name: value for name, value in overrides.items() if name not in peer.constants}
    constants = {name: overrides.get(name, value) for name, value in peer.constants.items()}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.process_time()
        source = ASTSource(peer.function, signature, constants, attributes)
        kernel = triton.compile(source, GPUTarget("hip", arch, wave), options)
        return kernel, time.process_time() - start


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
