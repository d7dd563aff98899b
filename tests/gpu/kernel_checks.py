"""The kernel demos: results, compute-sanitizer, speed targets, and what the shim says of them."""

import concurrent.futures
import re

from rig import LOG, PROGRAMS, execute, guarded, profile, row

# Each demo's size option, the bytes in one unit of it, and how many results it compares.
DEMOS = {
    "layout": ("--points", 24, 12),
    "store_width": ("--bytes", 1, 15),
    "modulo": ("--words", 4, 24),
    "grid": ("--words", 4, 54),
}
ODD = 100003


def command(demo, size, version=13, repeats=1):
    return [PROGRAMS / f"{demo}-{version}", DEMOS[demo][0], str(size), "--repeats", str(repeats)]


def all_equal(demo, output):
    return f"\n{DEMOS[demo][2]} results equal to the CPU reference" in output


def check_sizes(demo, sizes, version):
    wrong = [size for size in sizes if not all_equal(demo, execute(command(demo, size, version)))]
    row(f"{demo} {version} results", not wrong, f"at sizes {wrong or sizes}")


def check_sanitizer(demo, tool):
    output = execute(
        ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *command(demo, ODD)]
    )
    summary = output.splitlines()[-1].strip("= ")
    row(
        f"{demo} {tool}",
        all_equal(demo, output) and bool(re.search(r"\b0 errors", summary)),
        summary,
    )


def check_query(demo, version, query, rule):
    def rules(mode):
        run = profile(*command(demo, 1 << 24, version, repeats=8), "--query", mode)
        return {finding["rule"] for finding in run.problems()}

    slow, fixed = rules(query), rules("attribute")
    detail = f"{sorted(slow)}; with attribute: {sorted(fixed)}"
    row(f"{demo} {version} {query}", rule in slow and rule not in fixed, detail)


def check_underfilled_grids():
    repeats, warm_ups, small_shapes = 16, 2, 10
    findings = profile(*command("grid", 1 << 24, repeats=repeats)).report["findings"]
    notes = [f for f in findings if f["rule"] == "underfilled-grid"]
    row(
        "grid underfilled-grid",
        {f["severity"] for f in notes} == {"note"}
        and sum(f["calls"] for f in notes) == small_shapes * (warm_ups + repeats),
        "; ".join(f["message"] for f in notes),
    )


def untimed_checks():
    """The longest come first."""
    for demo, (_, unit_bytes, _) in DEMOS.items():
        yield check_sizes, demo, [(2**31 // unit_bytes + ODD) | 1], 13
    for demo in DEMOS:
        yield check_sizes, demo, [0, 1, ODD], 13
        yield check_sizes, demo, [ODD], 12
        yield check_sanitizer, demo, "memcheck"
        yield check_sanitizer, demo, "initcheck"
    # No other kernel has shared memory or a barrier.
    yield check_sanitizer, "layout", "racecheck"
    yield check_sanitizer, "layout", "synccheck"


def measure(demo):
    """The GB/s in a demo's tables, by title and row."""
    output = execute([PROGRAMS / f"{demo}-13"])
    LOG.write(f"\n===== {demo}\n{output}")
    return {
        title: {name: int(rate) for name, rate in re.findall(r"  (.+?)  +\S+ +(\d+) +\S+%", rows)}
        for title, rows in re.findall(r"^(.+?) +ms +GB/s.*\n((?:  .*\n)+)", output, re.MULTILINE)
    }


def target(name, rate, yardstick, least_share):
    share = rate / yardstick
    detail = f"{rate} of {yardstick} GB/s: {share:.1%}, target {least_share:.0%}"
    row(name, share >= least_share, detail)


def check_layout_targets():
    tables = measure("layout")
    for title, ceiling in [("write", "cudaMemset"), ("update", "device copy")]:
        rates = tables[title]
        target(
            f"layout {title} SoA", max(rates["SoA"], rates["SoA vectorised"]), rates[ceiling], 0.97
        )
        target(f"layout {title} staged AoS", rates["AoS staged"], rates[ceiling], 0.9)


def check_store_width_target():
    rates = measure("store_width")["store width"]
    target("store_width 128 bits", rates["128 bits"], rates["cudaMemset"], 0.98)


def check_modulo_targets():
    tables = measure("modulo")
    for title in ["memory-bound", "compute-bound"]:
        for sign in ["unsigned", "signed"]:
            rates = tables[title]
            ratio = rates[f"{sign} constant 1000"] / rates[f"{sign} reciprocal 1000"]
            detail = f"the reciprocal takes {ratio:.2f}x the constant's time, target 1.15x"
            row(f"modulo {title} {sign}", ratio <= 1.15, detail)


def check_grid_target():
    rates = measure("grid")["launch shape"]
    target("grid chosen shape", rates["chosen"], rates["best of the sweep"], 0.98)


def check_kernels():
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for check in untimed_checks():
            pool.submit(guarded, *check)
    for check in [
        check_layout_targets,
        check_store_width_target,
        check_modulo_targets,
        check_grid_target,
        check_underfilled_grids,
    ]:
        guarded(check)
    guarded(check_query, "layout", 12, "properties", "device-properties-in-loop")
    guarded(check_query, "store_width", 13, "clock-rate", "slow-attribute-in-loop")
    guarded(check_query, "modulo", 12, "properties", "device-properties-in-loop")
    guarded(check_query, "grid", 13, "clock-rate", "slow-attribute-in-loop")
