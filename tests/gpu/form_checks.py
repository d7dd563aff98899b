"""CUDA's less common copies have their sizes, and its less common events order the work."""

from rig import PROGRAMS, guarded, profile, row

KERNEL_NS = 1_000_000


def check_copy(form):
    steps = profile(PROGRAMS / "forms", form).report["steps"]
    counted = steps["per_step"]["copy"], steps["bytes_per_step"]
    row(f"copy {form}", counted == (1, 1 << 20), "{} of {} bytes a step".format(*counted))


def check_order(form, kernels_in_turn):
    report = profile(PROGRAMS / "forms", form).report
    gpu = report["gpu"]
    busy = gpu["busy_ns"] / gpu["steps"]["in_windows"] / KERNEL_NS
    is_right = abs(busy - kernels_in_turn) < 0.15 and not gpu["seems_shared"]
    row(f"order {form}", is_right, f"busy for {busy:.2f} kernels a step")
    if form == "green":
        rules = {finding["rule"] for finding in report["findings"]}
        row("size of a green context", "underfilled-grid" not in rules, sorted(rules))


def check_forms():
    for form in ("batch", "array", "pitched"):
        guarded(check_copy, form)
    for form in ("unordered", "graph-event", "context-event", "green"):
        guarded(check_order, form, 1 if form == "unordered" else 2)
