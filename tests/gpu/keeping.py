"""Programs that hold memory: keeping.py NAME prints what PyTorch itself has counted."""

import collections
import json
import random
import sys

import torch
from torch import nn

STEPS = 50
kept = []


def small_model():
    return nn.Sequential(nn.Linear(1024, 4096), nn.GELU(), nn.Linear(4096, 1024)).cuda()


def train(model, make_batch, after=lambda number, output, loss: None, steps=STEPS):
    optimizer = torch.optim.AdamW(model.parameters())
    for number in range(steps):
        output = model(make_batch())
        loss = getattr(output, "logits", output).float().square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        after(number, output, loss)


def rows(count=256):
    return torch.randn(count, 1024, device="cuda")


def gpt2():
    from transformers import GPT2Config, GPT2LMHeadModel

    return GPT2LMHeadModel(GPT2Config()).cuda()


def gpt():
    train(gpt2(), lambda: torch.randint(50257, (4, 512), device="cuda"), steps=12)


def resnet():
    from torchvision.models import resnet50

    train(resnet50().cuda(), lambda: torch.randn(32, 3, 224, 224, device="cuda"), steps=12)


def losses():
    train(small_model(), rows, lambda number, output, loss: kept.append(loss.detach()))


def epochs():
    def collect(number, output, loss):
        kept[:] = [*kept[: number % 20], output.detach()]

    train(small_model(), rows, collect)


def recent():
    window = collections.deque(maxlen=20)
    train(small_model(), rows, lambda number, output, loss: window.append(output.detach()))


def filled():
    train(small_model(), rows, lambda number, output, loss: number < 30 and kept.append(rows()))


def uneven():
    train(small_model(), lambda: rows(random.randrange(16, 2048)))


def generate(requests=1):
    model = gpt2().eval()
    for _ in range(requests):
        prompt = torch.randint(50257, (1, random.randrange(4, 64)), device="cuda")
        length = random.randrange(20, 60)
        model.generate(prompt, min_new_tokens=length, max_new_tokens=length, pad_token_id=0)


def server():
    generate(requests=6)


def retried():
    torch.cuda.set_per_process_memory_fraction(0.02)
    for shift in range(34, 20, -1):
        try:
            torch.ones(1 << shift, device="cuda", dtype=torch.uint8)
        except torch.OutOfMemoryError:
            continue
        break
    train(small_model(), rows)


def leak(steps=STEPS, count=256):
    weight = rows(1024)
    for _ in range(steps):
        hidden = rows(count).relu()
        output = hidden @ weight  # leaks
        kept.append(output)


def out_of_memory():
    torch.cuda.set_per_process_memory_fraction(0.02)
    leak(100_000, 4096)


def bad_index():
    table, labels = rows(), torch.full((64,), 5000, device="cuda")
    torch.cuda.synchronize()
    picked = torch.gather(table, 1, labels[:, None])  # faults
    print((picked * 2).sum().item())


random.seed(0)
globals()[sys.argv[1]]()
peaks = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
print(json.dumps(dict(zip(["peak", "reserved"], peaks))))
