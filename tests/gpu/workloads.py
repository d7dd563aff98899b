"""Real framework programs for the GPU checks: workloads.py NAME prints one RESULT line.

The "site" and "loop" comments mark the lines that cudaspy should name.
"""

import hashlib
import os
import sys

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()[:16]


def seeded_torch():
    import torch

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    return torch


def small_model(torch, layers=4):
    blocks = [m for _ in range(layers) for m in (torch.nn.Linear(1024, 1024), torch.nn.GELU())]
    return torch.nn.Sequential(*blocks).cuda()


def resnet():
    torch = seeded_torch()
    from torchvision.models import resnet18

    model = resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    losses = []
    for _ in range(40):
        images, labels = torch.randn(32, 3, 64, 64).cuda(), torch.randint(1000, (32,)).cuda()
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses[-1]


def gpt2_generator(tokens=32):
    torch = seeded_torch()
    from transformers import GPT2Config, GPT2LMHeadModel

    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config()).half().eval()
    prompt = torch.arange(8, device="cuda")[None]
    return lambda: model.generate(
        prompt, max_new_tokens=tokens, min_new_tokens=tokens, do_sample=False, pad_token_id=0
    )


def gpt2():
    generate = gpt2_generator()
    return [digest(generate().cpu().numpy()) for _ in range(4)][-1]


def compiled():
    torch = seeded_torch()
    model = torch.compile(small_model(torch))
    batch = torch.randn(4096, 1024, device="cuda")
    with torch.no_grad():
        for _ in range(100):
            output = model(batch)
    return digest(output.cpu().numpy())


def graph():
    torch = seeded_torch()
    model = small_model(torch)
    batches = torch.randn(200, 8, 1024, device="cuda")
    static_input = batches[0].clone()
    captured = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(static_input)
        with torch.cuda.graph(captured):
            static_output = model(static_input)
    for batch in batches:
        static_input.copy_(batch)
        captured.replay()
    return digest(static_output.detach().cpu().numpy())


def loader():
    torch = seeded_torch()
    model = small_model(torch)
    data = torch.utils.data.TensorDataset(torch.randn(8192, 1024))
    total = torch.zeros((), device="cuda")
    with torch.no_grad():
        for (batch,) in torch.utils.data.DataLoader(data, 128, num_workers=4, pin_memory=True):
            total += model(batch.cuda(non_blocking=True)).sum()
    return total.item()


def cupy_loop():
    import cupy

    field = cupy.linspace(0, 1, 1 << 20, dtype=cupy.float32).reshape(1024, 1024)
    for _ in range(200):
        field = cupy.tanh(field @ field.T / 1024) + cupy.fft.fft(field).real / 4096
    return digest(field.get())


def jax_loop():
    import jax
    import numpy

    @jax.jit
    def step(weights, batch):
        gradient = jax.grad(lambda w: jax.numpy.mean(jax.numpy.tanh(batch @ w) ** 2))(weights)
        return weights - 0.1 * gradient

    weights = jax.random.normal(jax.random.key(0), (1024, 1024)) / 32
    batch = jax.random.normal(jax.random.key(1), (4096, 1024))
    for _ in range(200):
        weights = step(weights, batch)
    return digest(numpy.asarray(weights))


def triton_loop():
    torch = seeded_torch()
    global tl  # Triton resolves a kernel's names in its module.
    import triton
    import triton.language as tl

    @triton.jit
    def double_and_add(data, block: tl.constexpr):
        offsets = tl.program_id(0) * block + tl.arange(0, block)
        tl.store(data + offsets, tl.load(data + offsets) * 0.5 + 1)

    values = torch.randn(1 << 20, device="cuda")
    for _ in range(200):
        double_and_add[(1024,)](values, block=1024)
    return digest(values.cpu().numpy())


def numba_loop():
    import numpy

    if not hasattr(numpy, "row_stack"):  # NumPy 2.5 dropped a name that numba-cuda still imports.
        numpy.row_stack = numpy.vstack
    from numba import cuda

    @cuda.jit
    def relax(data):
        i = cuda.grid(1)
        data[i] = data[i] * 0.99 + i

    values = cuda.to_device(numpy.ones(1 << 20, numpy.float32))
    for _ in range(200):
        relax[4096, 256](values)
    return digest(values.copy_to_host())


def torch_profiler():
    torch = seeded_torch()
    model, batch = small_model(torch), torch.randn(64, 1024, device="cuda")
    model(batch)
    with torch.profiler.profile() as profile:
        for _ in range(5):
            model(batch).sum().item()
    names = sorted(e.name for e in profile.events() if e.device_type.name == "CUDA")
    assert names
    return len(names), hashlib.sha256("".join(names).encode()).hexdigest()[:16]


def torch_mistakes():
    torch = seeded_torch()
    model, batch = small_model(torch, layers=24), torch.randn(4096, 1024, device="cuda")
    for _ in range(30):  # loop: empty-cache
        model(batch).sum().backward()
        norms = []
        for parameter in model.parameters():  # loop: item
            norms.append(parameter.grad.norm().item())  # site: item
        torch.cuda.empty_cache()  # site: empty-cache
    for _ in range(5000):  # loop: torch-query
        torch.cuda.mem_get_info()  # site: torch-query
    return len(norms)


def cupy_mistakes():
    import cupy

    values = cupy.zeros(1 << 20)
    for _ in range(300):  # loop: cupy-query
        values += cupy.cuda.runtime.deviceGetAttribute(13, 0) > 0  # site: cupy-query
    return float(values.sum())


if __name__ == "__main__":
    print("RESULT", globals()[sys.argv[1]]())
