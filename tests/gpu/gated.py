"""Programs with uneven steps for the gate: gated.py NAME LENGTH SEED [REGRESSION]."""

import random
import sys
import time

import torch
from steady import take_the_gpu

NAME, LENGTH, SEED = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
CHANGE = sys.argv[4] if len(sys.argv) > 4 else None


def evaluate(model):
    total = torch.zeros((), device="cuda")
    with torch.no_grad():
        for _ in range(12):
            total += model(torch.randn(64, 256).cuda()).mean()
            if CHANGE == "evaluation":
                total.item()  # training: evaluation
    return total.item()


def training():
    layers = [m for _ in range(4) for m in (torch.nn.Linear(256, 256), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(LENGTH):
        optimizer.zero_grad()
        loss = model(torch.randn(64, 256).cuda()).square().mean()
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            loss.item()
        if step % 25 == 24:
            evaluate(model)
        if CHANGE == "sync":
            loss.item()  # training: sync
        if CHANGE == "rare" and step % 20 == 7:
            torch.cuda.synchronize()  # training: rare
        if CHANGE == "query":
            torch.cuda.mem_get_info()  # training: query
        if CHANGE == "launches":
            _ = [(p.grad * 2).norm() for p in model.parameters()]  # training: launches


def answer(model, words):
    state = model(torch.randn(words, 256).cuda()).mean(0, keepdim=True)
    for _ in range(random.randint(5, 40)):
        state = model(state).tanh()
        state.argmax().item()
        if CHANGE == "token":
            state.isnan().any().item()  # server: token
    return state


def server():
    model = torch.nn.Sequential(*[torch.nn.Linear(256, 256) for _ in range(3)]).cuda()
    model.requires_grad_(False)
    for request in range(LENGTH):
        state = answer(model, random.randint(4, 400))
        if CHANGE == "sync":
            state.cpu()  # server: sync
        if CHANGE == "rare" and request % 10 == 7:
            torch.cuda.synchronize()  # server: rare
        if CHANGE == "query":
            torch.cuda.mem_get_info()  # server: query
        if CHANGE == "allocation":
            torch.cuda.empty_cache(), torch.empty(1 << 24, device="cuda")  # server: allocation


def steady():
    take_the_gpu()
    weights = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    rows = torch.randn(16384 if CHANGE == "kernel" else 8192, 4096, device="cuda").bfloat16()
    for step in range(LENGTH):
        for _ in range(8):
            weights @ weights
        result = rows.float().softmax(1).cumsum(1).sin().cos().tanh()  # steady: kernel
        result.sum().item()
        if CHANGE == "pause" or (CHANGE == "stall" and step % 20 == 19):
            time.sleep(0.03)  # steady: pause, # steady: stall
        weights.neg_().neg_()


random.seed(SEED)
globals()[NAME]()
