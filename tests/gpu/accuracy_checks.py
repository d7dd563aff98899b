"""`--exact` against kernels that time themselves, and the default's busy share against it."""

import concurrent.futures
import sys

from rig import PROGRAMS, execute, guarded, profile, row
from time_checks import FRAMEWORK_LOOPS, LOCK, STEADY

SPINNING = PROGRAMS / "spinning"
KERNEL_EDGES_NS = 2500  # A kernel starts and ends outside its own clock.


def per_step(gpu, key):
    return gpu[key] / (gpu["steps"]["in_windows"] if gpu["steps"] else 1)


def compare(name, *command):
    """CUPTI slows the host, so its busy time is set against the default's step."""
    sampled, exact = (profile(*command, CUDASPY_GPU_TIME=mode, **LOCK) for mode in ("1", "exact"))
    ours, true = sampled.report["gpu"], exact.report["gpu"]
    points = (
        100 * (per_step(ours, "busy_ns") - per_step(true, "busy_ns")) / per_step(ours, "window_ns")
    )
    row(
        name,
        true["exact"]
        and not ours["seems_shared"]
        and not true["seems_shared"]
        and (abs(points) < 10 or ours["unsure"]),
        f"{points:+.1f} points, stated error {100 * ours['busy_error_ns'] / ours['window_ns']:.1f},"
        f" busy {ours['busy_ns'] / ours['window_ns']:.0%},"
        f" a step {per_step(true, 'window_ns') / per_step(ours, 'window_ns'):.2f}x with CUPTI",
    )
    return points, exact


def check_shape(name, errors):
    points, exact = compare(name, SPINNING, name)
    errors.append(points)
    spun_ns, (kernel,) = int(exact.output.split()[-1]), exact.report["kernels"]
    most_ns = 1.02 * spun_ns + KERNEL_EDGES_NS * kernel["launches"]
    detail = f"{kernel['gpu_ns']} ns for {spun_ns} spun"
    row(f"{name}, exactly", 0.98 * spun_ns <= kernel["gpu_ns"] <= most_ns, detail)


def check_loop(name, errors):
    errors.append(compare(name, sys.executable, STEADY, name)[0])


def check_accuracy():
    errors = []
    for name in execute([SPINNING]).split():
        guarded(check_shape, name, errors)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        for name in FRAMEWORK_LOOPS:
            pool.submit(guarded, check_loop, name, errors)
    close = sum(abs(points) <= 3 for points in errors)
    row("within 3 points", errors and close >= 0.9 * len(errors), f"{close} of {len(errors)}")
