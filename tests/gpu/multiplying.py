"""Programs that keep the GPU busy: multiplying.py NAME [SETTING...] prints a step's time."""

import fcntl
import json
import os
import sys
import time

import torch
from torch import nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

STEPS, WARM_UP_STEPS = 20, 3
SETTINGS = set(sys.argv[2:])


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.mix, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def attend(self, q, k, v):
        if "fused" in SETTINGS:
            return functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        future = torch.ones(q.shape[-2], k.shape[-2], device="cuda", dtype=torch.bool).triu(1)
        scores = q @ k.transpose(-1, -2) / 8
        return scores.masked_fill(future, -torch.inf).softmax(-1) @ v

    def forward(self, x):
        mixed = self.mix(functional.layer_norm(x, x.shape[-1:]))
        q, k, v = mixed.unflatten(-1, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        x = x + self.merge(self.attend(q, k, v).transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(functional.layer_norm(x, x.shape[-1:]))))


def training(model, inputs, labels):
    optimizer = torch.optim.AdamW(model.cuda().parameters(), fused=True)
    model = torch.compile(model) if "compiled" in SETTINGS else model

    def step():
        with torch.autocast("cuda", torch.bfloat16, enabled="autocast" in SETTINGS):
            loss = functional.cross_entropy(model(inputs).flatten(0, -2), labels.flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def gpt():
    words, width = 50304 if "padded" in SETTINGS else 50257, 768
    layers = [nn.Embedding(words, width), *(Block(width) for _ in range(12))]
    tokens = torch.randint(50257, (8, 1024), device="cuda")
    return training(nn.Sequential(*layers, nn.Linear(width, words, bias=False)), tokens, tokens)


def resnet():
    from torchvision.models import resnet50

    layout = torch.channels_last if "nhwc" in SETTINGS else torch.contiguous_format
    images = torch.randn(128, 3, 224, 224, device="cuda").to(memory_format=layout)
    labels = torch.randint(1000, (128,), device="cuda")
    return training(resnet50().to(memory_format=layout), images, labels)


def encoder():
    layer = nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = nn.TransformerEncoder(layer, 6).cuda().half().eval()
    batch = torch.randn(32, 512, 1024, device="cuda", dtype=torch.half)
    return torch.no_grad()(lambda: model(batch))


def products():
    kind = torch.float64 if "double" in SETTINGS else torch.float32
    matrix = torch.randn(4096, 4096, device="cuda", dtype=kind)
    return lambda: matrix @ matrix


def solver():
    matrix = torch.randn(4096, 4096, device="cuda") + 100 * torch.eye(4096, device="cuda")
    return lambda: torch.linalg.solve_ex(matrix, matrix)


def vectors():
    matrix, vector = torch.randn(16384, 16384, device="cuda"), torch.randn(16384, device="cuda")
    return lambda: matrix @ vector


def cupy_columns():
    import cupy

    source = """extern "C" __global__ void by_column(float *out) {
        out[(blockIdx.x * 256 + threadIdx.x) * 32L] = 1;
    }"""
    kernel, out = cupy.RawKernel(source, "by_column"), cupy.empty(1 << 29, cupy.float32)
    return lambda: kernel((1 << 16,), (256,), (out,))


def triton_columns():
    global tl  # Triton resolves a kernel's names in its module.
    import triton
    import triton.language as tl

    @triton.jit
    def by_column(out):
        tl.store(out + (tl.program_id(0) * 256 + tl.arange(0, 256)) * 32, 1.0)

    out = torch.empty(1 << 29, device="cuda")
    return lambda: by_column[(1 << 16,)](out)


def numba_columns():
    import numpy

    if not hasattr(numpy, "row_stack"):  # NumPy 2.5 dropped a name that numba-cuda still imports.
        numpy.row_stack = numpy.vstack
    from numba import cuda

    @cuda.jit(lineinfo=True)
    def by_column(out):
        out[cuda.grid(1) * 32] = 1

    out = cuda.device_array(1 << 29, numpy.float32)
    return lambda: by_column[1 << 16, 256](out)


def main():
    torch.set_float32_matmul_precision("high" if "tf32" in SETTINGS else "highest")
    if "GPU_LOCK" in os.environ:
        fcntl.flock(os.open(os.environ["GPU_LOCK"], os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
    step = globals()[sys.argv[1]]()
    if "count" in SETTINGS:
        with FlopCounterMode(display=False) as counter:
            step()
        print(json.dumps({"flops": counter.get_total_flops()}))
        return
    for number in range(WARM_UP_STEPS + STEPS):
        if number == WARM_UP_STEPS:
            start = time.perf_counter()
        step()
        torch.cuda.synchronize()
    print(json.dumps({"seconds": (time.perf_counter() - start) / STEPS}))


main()
