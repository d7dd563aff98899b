"""Loops that keep the GPU waiting for the host: starving.py NAME.

A comment marks the line that the report should name, with the rule that is due.
"""

import sys
import tempfile
import threading
import time

from steady import take_the_gpu, torch_alone


def stepper(torch):
    weights = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)

    def step():
        result = weights
        for _ in range(10):
            result = (result @ weights).tanh()
        return result.sum().item()

    return step


def run(step, seconds=1.5):
    step()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        step()


def garbage():
    work, recent = stepper(torch_alone()), []
    kept = [{"id": [n]} for n in range(200000)]

    def step():
        work()
        recent[-4:] = [*recent[-3:], [[n] for n in range(40000)]]  # garbage: gc-pause
        return kept

    run(step)


def gil():
    work = stepper(torch_alone())

    def tokenise():
        while True:
            sum(len(str(n)) for n in range(100000))  # gil: gil-contention

    threading.Thread(target=tokenise, daemon=True).start()
    run(work)


def log():
    work = stepper(torch_alone())
    text = b"loss 0.25\n" * 2000000
    with tempfile.TemporaryFile() as file:

        def step():
            work()
            file.seek(0)
            file.write(text)  # log: blocking-io
            file.flush()

        run(step)


def loader():
    torch = torch_alone()
    work = stepper(torch)
    work()
    batches = iter(
        torch.utils.data.DataLoader(
            range(10**6), num_workers=1, collate_fn=lambda _: sum(range(10**6))
        )
    )

    def step():
        next(batches)  # loader: gpu-starved
        work()

    run(step)


def short_gaps():
    torch = torch_alone()
    values = torch.ones(1000, device="cuda")

    def step():
        values.add_(1)
        sum(range(5000))  # short_gaps: gpu-starved

    run(step)


def jax_uploads():
    import jax
    import numpy

    take_the_gpu()
    batch = numpy.ones((2048, 2048), "f")
    square = jax.jit(lambda x: jax.numpy.tanh(x @ x))

    def step():
        result = square(jax.device_put(batch))  # jax_uploads: gives work
        result.block_until_ready()  # jax_uploads: waits
        numpy.asarray(result)

    run(step)


globals()[sys.argv[1]]()
