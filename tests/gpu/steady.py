"""Steady loops for the checks of GPU time: steady.py NAME.

Each function prepares, and returns a step and how often to take it. The last line printed has the
times at which the loop began and ended, and a result. With GPU_LOCK, processes import side by side
but use the GPU one after the other.
"""

import fcntl
import importlib
import itertools
import os
import sys
import time

from workloads import digest, gpt2_generator, seeded_torch, small_model

WARM_UP_STEPS = 2


def take_the_gpu():
    if "GPU_LOCK" in os.environ:
        fcntl.flock(os.open(os.environ["GPU_LOCK"], os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)


def torch_alone():
    torch = seeded_torch()
    take_the_gpu()
    return torch


def trainer(torch, model, make_batch):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def step():
        optimizer.zero_grad()
        loss = model(make_batch()).float().square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step


def generation():
    from transformers import GPT2LMHeadModel  # noqa: F401

    torch_alone()
    return gpt2_generator(tokens=16), 12


def resnet_training():
    from torchvision.models import resnet18

    torch = torch_alone()
    images = torch.randn(128, 3, 224, 224, device="cuda")
    return trainer(torch, resnet18().cuda(), lambda: images), 25


def small_training():
    import torch._dynamo  # The optimizer imports it.

    torch = torch_alone()
    rows = torch.randn(256, 1024)
    step = trainer(torch, small_model(torch), rows.cuda)
    return lambda: step().cpu(), 300


def streams():
    torch = torch_alone()
    lanes = [(torch.cuda.Stream(), torch.randn(768, 768, device="cuda") / 28) for _ in range(4)]
    torch.cuda.synchronize()

    def step():
        for stream, matrix in lanes:
            with torch.cuda.stream(stream):
                result = (matrix @ matrix @ matrix).tanh()
        torch.cuda.synchronize()
        return result

    return step, 600


def graph():
    torch = torch_alone()
    model, batch = (
        small_model(torch, 8).requires_grad_(False),
        torch.randn(512, 1024, device="cuda"),
    )
    model(batch)
    with torch.cuda.graph(captured := torch.cuda.CUDAGraph()):
        output = model(batch)

    def step():
        captured.replay()
        return output.sum().cpu()

    step.inputs = model, batch  # The graph reads their memory.
    return step, 500


def compiled():
    torch = seeded_torch()
    importlib.import_module("torch._inductor.compile_fx")
    take_the_gpu()
    model = torch.compile(small_model(torch).half().requires_grad_(False))
    batch = torch.randn(4096, 1024, device="cuda").half()
    return lambda: model(batch), 1000


def copies():
    torch = torch_alone()
    host, device = torch.randn(8 << 20).pin_memory(), torch.empty(8 << 20, device="cuda")

    def step():
        device.copy_(host, non_blocking=True)
        result = device.sin().sum().cpu()
        time.sleep(0.0005)
        return result

    return step, 200


def cupy_stencil():
    import cupy

    take_the_gpu()
    field = cupy.linspace(0, 1, 1 << 22, dtype=cupy.float32).reshape(2048, 2048)
    return lambda: cupy.tanh(field[1:] + field[:-1]) + cupy.fft.fft(field).real[1:], 1000


def jax_training():
    import jax

    take_the_gpu()
    state = [jax.random.normal(jax.random.key(0), (2048, 2048)) / 32]
    batch = jax.random.normal(jax.random.key(1), (8192, 2048))
    gradient = jax.grad(lambda w, x: jax.numpy.mean(jax.numpy.tanh(x @ w) ** 2))
    update = jax.jit(lambda w, x: w - 0.1 * gradient(w, x))

    def step():
        state[0] = update(state[0], batch).block_until_ready()
        return state[0]

    return step, 400


def varied_prompts():
    from transformers import GPT2Config, GPT2LMHeadModel

    torch = torch_alone()
    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config(n_layer=4)).bfloat16().eval()
    lengths = itertools.count(8, 5)

    def step():
        prompts = torch.ones(4, next(lengths), dtype=torch.long, device="cuda")
        return model.generate(prompts, max_new_tokens=4, min_new_tokens=4)  # site: generate

    return step, 12


def mask_rcnn():
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    torch = torch_alone()
    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, box_score_thresh=0)
    model = model.cuda().eval().requires_grad_(False)
    images = list(torch.rand(4, 3, 480, 640, device="cuda"))

    def step():
        return model(images)[0]["scores"]  # site: detect

    return step, 15


def on_host(result):
    import numpy

    if hasattr(result, "detach"):
        return result.detach().cpu().numpy()
    return result.get() if hasattr(result, "get") else numpy.asarray(result)


def main(name):
    step, count = globals()[name]()
    for _ in range(WARM_UP_STEPS):
        on_host(step().reshape(-1)[:1])
    start_ns = time.time_ns()
    for _ in range(count):
        result = step()
    on_host(result.reshape(-1)[:1])
    print("LOOP", start_ns, time.time_ns(), "RESULT", digest(on_host(result)))


if __name__ == "__main__":
    main(sys.argv[1])
