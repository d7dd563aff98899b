"""Loops that keep the GPU waiting in Python: on_host.py STANDIN SCENARIO."""

import ctypes
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time

cuda = ctypes.CDLL(sys.argv[1])


def work_and_wait(us=200):
    cuda.standin_set_kernel_ns(ctypes.c_uint64(1000 * us))
    cuda.cuLaunchKernel(b"step", 1000, 1, 1, 64, 1, 1, 0, None, None, None)
    cuda.cudaDeviceSynchronize()


def steps(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        work_and_wait()
        yield


def augment(count):
    return sorted(random.random() for _ in range(count))  # site: augment


def prepare():
    return augment(random.randrange(5000, 15000))


def split():
    totals = dict.fromkeys(["augment", "nap", "rest"], 0)
    for _ in steps(2):
        marks = [time.perf_counter_ns()]
        prepare()
        marks.append(time.perf_counter_ns())
        time.sleep(0.001)  # site: nap
        marks.append(time.perf_counter_ns())
        sum(range(40000))  # site: rest
        marks.append(time.perf_counter_ns())
        for index, name in enumerate(totals):
            totals[name] += marks[index + 1] - marks[index]
    for name, ns in totals.items():
        print(name, ns)


def collects():
    import gc

    kept = [[n] for n in range(300000)]
    for _ in steps(1.5):
        gc.collect()  # site: collect
    return kept


def reads():
    with tempfile.TemporaryFile(buffering=0) as file:
        room = bytearray(16 << 20)
        file.write(room)
        for _ in steps(1.5):
            file.seek(0)
            file.readinto(room)  # site: read


def parse(stop):
    while not stop:
        sum(n * n for n in range(100000))  # site: holder


def contends():
    stop = []
    thread = threading.Thread(target=parse, args=[stop])
    thread.start()
    for _ in steps(1.5):
        pass
    stop.append(True)
    thread.join()


def produce(queue, is_busy):
    while True:
        queue.put(sum(range(600000)) if is_busy else time.sleep(0.02))


def loads(count, is_busy):
    context = multiprocessing.get_context("fork")
    queue = context.Queue(2)
    for _ in range(count):
        context.Process(target=produce, args=[queue, is_busy], daemon=True).start()
    for _ in steps(2):
        queue.get()  # site: load


def sleepy_workers():
    loads(1, False)


def many_workers():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    loads(4, True)


def short_lived_threads():
    """The interpreter also ends while two of them run."""

    def work(rounds):
        for _ in range(rounds):
            work_and_wait(1)
            eval(compile("[n for n in range(300)]", f"<{random.random()}>", "eval"))

    for _ in range(2):
        threading.Thread(target=work, args=[10**9], daemon=True).start()
    for _ in range(40):
        thread = threading.Thread(target=work, args=[5])
        thread.start()
        thread.join()
    print("done")


globals()[sys.argv[2]]()
