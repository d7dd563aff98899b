"""Training loops whose GPU time is spread over many lines: busy_workloads.py NAME [TRACE].

With TRACE, torch.profiler writes its own account of a few steps there. A marker in it tells each
time that this file reaches another line.
"""

import os
import sys
import tempfile

import torch
import torch.nn.functional as F
from steady import take_the_gpu
from torch import nn

STEPS, TRACED_STEPS, WARM_UP_STEPS = 24, 4, 3


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.mix, self.join = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x):
        mixed = self.mix(self.norms[0](x))
        q, k, v = mixed.unflatten(-1, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        scores = q @ k.transpose(-1, -2)
        shares = scores.softmax(-1)
        x = x + self.join((shares @ v).transpose(1, 2).flatten(2))
        hidden = F.gelu(self.up(self.norms[1](x)))
        return x + self.down(hidden)


def training(loss_of_batch, optimizer, after_step):
    for _ in range(STEPS):
        loss = loss_of_batch()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        after_step()


def gpt(after_step, is_checkpointed=False):
    take_the_gpu()
    words, width = 32768, 768
    blocks = nn.ModuleList(Block(width) for _ in range(6))
    parts = nn.ModuleList([nn.Embedding(words, width), blocks, nn.Linear(width, words)]).cuda()
    tokens = torch.randint(words, (8, 1024), device="cuda")

    def loss_of_batch():
        x = parts[0](tokens)
        for block in blocks:
            x = checkpoint(block, x, use_reentrant=False) if is_checkpointed else block(x)
        logits = parts[2](x)
        return F.cross_entropy(logits.flatten(0, 1), tokens.flatten())

    from torch.utils.checkpoint import checkpoint

    training(loss_of_batch, torch.optim.AdamW(parts.parameters()), after_step)


def checkpointed_gpt(after_step):
    gpt(after_step, is_checkpointed=True)


def resnet(after_step):
    from torchvision.models import resnet50

    take_the_gpu()
    model = resnet50().cuda()
    images = torch.randn(64, 3, 224, 224).pin_memory()
    labels = torch.randint(1000, (64,), device="cuda")

    def loss_of_batch():
        batch = images.to("cuda", non_blocking=True)
        logits = model(batch)
        return F.cross_entropy(logits, labels)

    training(loss_of_batch, torch.optim.SGD(model.parameters(), 0.01, 0.9), after_step)


def trainer(after_step, layers=6, **options):
    import transformers

    class Callback(transformers.TrainerCallback):
        def on_step_end(self, *_, **__):
            after_step()

    take_the_gpu()
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=layers))
    rows = torch.randint(50000, (1024, 512))
    options = {"max_steps": STEPS, "logging_steps": 8, "save_strategy": "no", **options}
    arguments = transformers.TrainingArguments(
        tempfile.mkdtemp(), report_to=[], disable_tqdm=True, **options
    )
    data = [{"input_ids": row, "labels": row} for row in rows]
    transformers.Trainer(model, arguments, train_dataset=data, callbacks=[Callback]).train()


def checkpointed_trainer(after_step):
    options = {"gradient_accumulation_steps": 4, "per_device_train_batch_size": 1}
    trainer(after_step, gradient_checkpointing=True, **options)


def mark_lines(frame, event, _):
    if frame.f_code.co_filename != __file__:
        return None
    frame = frame.f_back if event == "return" else frame
    while frame.f_code.co_filename != __file__:
        frame = frame.f_back
    with torch.profiler.record_function(f"line {frame.f_lineno}"):
        return mark_lines


def traced(workload, path):
    def leave(profiler):
        profiler.export_chrome_trace(path)
        os._exit(0)

    schedule = torch.profiler.schedule(wait=WARM_UP_STEPS, warmup=1, active=TRACED_STEPS)
    with torch.profiler.profile(schedule=schedule, on_trace_ready=leave) as profiler:
        sys.settrace(mark_lines)
        workload(profiler.step)


if __name__ == "__main__":
    chosen = globals()[sys.argv[1]]
    traced(chosen, sys.argv[2]) if sys.argv[2:] else chosen(lambda: None)
