"""Backward passes and a CUDA graph in PyTorch. It prints what PyTorch itself knows of them."""

import json
import sys

import torch
from torch.utils.checkpoint import checkpoint

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cuda"
STEPS, REPLAYS = 20, 100
nodes = {}


def noted(mark, tensor):
    """Keeps the names of the nodes that a backward pass from this tensor can run."""
    waiting, seen = [tensor.grad_fn], set()
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen:
            seen.add(node)
            waiting += [following for following, _ in node.next_functions]
    nodes[mark] = sorted({node.name().split("::")[-1] for node in seen})
    return tensor


def network(activation):
    layers = torch.nn.Linear(256, 256), activation, torch.nn.Linear(256, 256)
    return torch.nn.Sequential(*layers).to(DEVICE)


class Clip(torch.autograd.Function):
    @staticmethod
    def forward(context, values, fails):
        context.fails = fails
        return values.clone()

    @staticmethod
    def backward(context, gradient):
        if context.fails:
            raise ValueError
        return gradient / max(gradient.norm().item(), 1), None  # site: clip


def train():
    critic, generator = network(torch.nn.GELU()), network(torch.nn.Tanh())
    compiled = torch.compile(lambda values: values.sin().cos(), backend="aot_eager")
    batch = torch.randn(64, 256, device=DEVICE, requires_grad=True)
    ones = torch.ones_like(batch)
    for _ in range(STEPS):
        noted("critic", critic(batch).square().mean()).backward()  # site: critic
        noted("generator", critic(generator(batch))).backward(ones)  # site: generator
        torch.autograd.grad(noted("grad", batch.sigmoid()), batch, ones)  # site: grad
        try:
            Clip.apply(batch, True).backward(ones)
        except ValueError:
            noted("function", Clip.apply(batch.exp(), False)).backward(ones)  # site: function
        noted("compiled", compiled(batch)).backward(ones)  # site: compiled
        saved = checkpoint(torch.erf, batch, use_reentrant=True)
        noted("checkpoint", saved).backward(ones)  # site: checkpoint
    nodes["checkpoint"].append("ErfBackward0")  # of the pass within the pass
    return batch.grad.sum().item()


def step(model, batch, side):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        batch.floor()  # site: forked
    loss = model(batch).sum()  # site: captured forward
    loss.backward()  # site: captured backward
    torch.cuda.current_stream().wait_stream(side)


def replay():
    """Returns the kernels that PyTorch's profiler saw in one launch of the graph."""
    model, batch = network(torch.nn.ReLU()), torch.randn(64, 256, device=DEVICE)
    graph, stream, side = torch.cuda.CUDAGraph(), torch.cuda.Stream(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step(model, batch, side)
    model.zero_grad()
    with torch.cuda.graph(graph, stream=stream):
        step(model, batch, side)
    for _ in range(REPLAYS - 1):
        graph.replay()  # site: replay
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        graph.replay()
        torch.cuda.synchronize()
    names = [event.name for event in profiler.events() if event.device_type.name == "CUDA"]
    return [name for name in names if not name.lower().startswith(("memcpy", "memset"))]


if __name__ == "__main__":
    torch.manual_seed(0)
    result = train()
    kernels = replay() if DEVICE == "cuda" else []
    print(json.dumps({"result": result, "nodes": nodes, "kernels": kernels, "replays": REPLAYS}))
