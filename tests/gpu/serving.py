"""PyTorch programs for the live checks: serving.py server | rank RENDEZVOUS_FILE|- SLOW_RANK."""

import os
import sys
import time

from workloads import seeded_torch, small_model


def trainer(torch):
    model = small_model(torch)
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(2048, 1024, device="cuda")

    def train():
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return train


def server():
    """Prints its own rate each second, until it is killed."""
    train = trainer(seeded_torch())
    steps, since = 0, time.monotonic()
    while True:  # loop: server
        train().item()
        steps, now = steps + 1, time.monotonic()
        if now >= since + 1:
            print(steps / (now - since), flush=True)
            steps, since = 0, now


def rank(rendezvous, slow_rank):
    torch = seeded_torch()
    import torch.distributed as distributed

    if rendezvous != "-":
        number = int(os.environ["RANK"])
        distributed.init_process_group("nccl", f"file://{rendezvous}", world_size=2, rank=number)
    train, shared = trainer(torch), torch.ones(1024, device="cuda")
    for _ in range(40):
        time.sleep(0.06 if os.environ["RANK"] == slow_rank else 0.02)
        loss = train()
        if rendezvous != "-":
            distributed.all_reduce(shared)
        loss.item()
    if rendezvous != "-":
        distributed.destroy_process_group()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
