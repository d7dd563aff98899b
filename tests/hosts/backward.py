"""Trains with the imitation of PyTorch in test_backward.py: SCENARIO [STEPS [ARGUMENT]]."""

import ctypes
import functools
import sys
import threading

import torch

STEPS = int(sys.argv[2]) if len(sys.argv) > 2 else 30


def gan():
    for _ in range(STEPS):  # loop: gan
        torch.launch(b"forward")
        torch.backward(b"aai+")  # site: critic
        torch.backward(b"ai")  # site: critic again
        torch.backward(b"aaaim")  # site: generator


def long_run():
    gan()
    torch.cuda.standin_set_slowness(ctypes.c_double(0))
    for _ in range(300_000):  # more than the ring holds
        torch.launch(b"forward")


def regressed():
    for _ in range(STEPS):
        torch.launch(b"forward")
        torch.backward(b"aai")  # site: regressed


def decorated(method):
    @functools.wraps(method)
    def wrapper():
        return method()

    return wrapper


class Clip:
    """Not this one:
    class Other:
    """

    @staticmethod
    def forward():
        pass

    @staticmethod
    @decorated
    def backward():
        size = ctypes.byref(ctypes.c_size_t())
        if STEPS:
            torch.cuda.cudaMemGetInfo(size, size)  # site: clip


class Checkpoint:
    @staticmethod
    def backward():
        torch.backward(b"a")  # site: inner


def function():
    for _ in range(STEPS):  # loop: function
        torch.backward(b"ap", Clip)  # site: function


def nested():
    for _ in range(STEPS):
        torch.backward(b"pi", Checkpoint)  # site: outer


def recomputing():
    from tensors import Recompute

    torch.backward(b"p", Recompute)  # site: recomputes once
    torch.backward(b"pp", Recompute)  # site: recomputes twice


def layered(forward_launches):
    for step in range(STEPS):  # loop: layered
        for _ in range(12):
            for _ in range(int(forward_launches)):
                torch.launch(b"linear")
            torch.launch(b"norm")
        torch.launch(b"loss")
        torch.backward(b"a+" * 12)
        torch.launch(b"update")
        if step % 2:
            torch.cuda.cudaDeviceSynchronize()


def keeping_gradients():
    from tensors import Recompute

    for _ in range(STEPS):
        torch.launch(b"forward")
        torch.backward(b"aaap" * (60 // STEPS), Recompute)


def keeping_states():
    from torch.optim import adam

    for _ in range(STEPS):
        torch.launch(b"forward")
        adam.step(60 // STEPS)


def recovering():
    torch.launch(b"forward")
    for _ in range(STEPS):
        assert not torch.backward(b"a!")  # site: failing
        assert torch.backward(b"i")  # site: recovered


def on_caller():
    for _ in range(STEPS):
        torch.backward(b"a", device=-1)  # site: on caller


def overlapping():
    inside, done = threading.Event(), threading.Event()

    class Pause:
        @staticmethod
        def backward():
            inside.set()
            done.wait()

    def other():
        inside.wait()
        torch.backward(b"i", device=1)
        done.set()

    thread = threading.Thread(target=other)
    thread.start()
    torch.backward(b"ap", Pause)  # site: first
    thread.join()
    torch.backward(b"m")  # site: alone again


torch.cuda.cudaFree(None)
globals()[sys.argv[1]](*sys.argv[3:])
