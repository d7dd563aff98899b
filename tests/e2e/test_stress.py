"""Exact counts under hard conditions."""

import concurrent.futures
import random
import subprocess
import time

import pytest
from harness import (
    BUILD,
    HOSTS,
    SHIM,
    SIMULATED,
    build,
    compile_to,
    environment,
    plugin,
    preload,
    read_report,
    tool,
)

ASKED = "cudaDeviceGetAttribute"
CHECKING_SHIM = BUILD / "tests/libcudaspy_checked.so"


def stress(scenario, **variables):
    run = preload(build("stress.c", *SIMULATED, "-Wl,-z,now"), scenario, **variables)
    assert run.returncode == 0, run.stderr
    assert run.report.calls[ASKED] == int(run.stdout)
    return run


@pytest.mark.parametrize(
    "scenario", "many_threads small_stacks forks_among_threads fibres deep_stacks".split()
)
def test_every_call_is_recorded(scenario):
    run = stress(scenario)
    assert run.report.api(ASKED)["timed_calls"] == int(run.stdout) and run.stderr == ""
    is_cut = any("end early" in hint for hint in run.report["coverage"]["hints"])
    assert is_cut or scenario != "deep_stacks"


def test_short_lived_threads_share_their_tables():
    run = stress("short_threads")
    assert run.stdout == "100000\n" and run.profiles[0].stat().st_size < 256 << 10


def test_loading_and_unloading_among_threads():
    report = stress("loads_among_threads", PLUGIN=plugin("callback.c", *SIMULATED)).report
    assert report.finding["calls"] == 200 and report.finding["site"]["function"] == "native_query"


def test_calls_from_a_signal_handler_are_counted_or_reported():
    report = stress("signal_handlers").report
    (api,) = report["apis"]
    assert api["calls"] - api["timed_calls"] == report["coverage"]["dropped_calls"] < 5000


def test_past_the_limit_detail_is_dropped_and_counts_are_kept():
    run = stress("million_stacks")
    coverage = run.report["coverage"]
    assert run.report.api(ASKED)["timed_calls"] + coverage["dropped_calls"] == 1_000_000
    assert coverage["dropped_calls"] > 0 and "could not grow" in coverage["warnings"][0]
    assert run.profiles[0].stat().st_size <= 256 << 20 and run.stderr.count("\n") == 1
    run.profiles[0].unlink()


def test_size_does_not_follow_the_number_of_calls():
    def sizes(calls):
        run = stress("many_calls", CALLS=calls)
        return run.profiles[0].stat().st_size, run.profiles[0].read_bytes()[16:20]

    assert sizes(10**7) == sizes(10**8)


def test_sigkill_at_a_thousand_moments(tmp_path):
    program, chance = build("stress.c", *SIMULATED, "-Wl,-z,now"), random.Random(7)

    def kill_after(case):
        folder = tmp_path / str(case[0])
        variables = environment(LD_PRELOAD=SHIM, CUDASPY_OUTPUT=folder)
        with subprocess.Popen([program, "until_killed"], env=variables) as process:
            time.sleep(case[1])
            process.kill()
        if not list(folder.glob("*.cudaspy")):
            return False
        report = read_report(folder)
        assert all(0 <= api["calls"] - api["timed_calls"] <= 1 for api in report["apis"])
        next(folder.glob("*.cudaspy")).unlink()
        return True

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        had_profile = list(
            pool.map(kill_after, enumerate(chance.random() / 60 for _ in range(1000)))
        )
    assert sum(had_profile) > 100


def random_program(seed, count=40):
    """Functions that call one another by a random path, with frames of every kind."""
    chance = random.Random(seed)
    bodies = [
        "return NEXT;",
        "return NEXT + 1;",
        "volatile char *p = __builtin_alloca(16 + path % 5 * 16); *p = 1; return NEXT + *p;",
        "volatile char p[1 + path % 70]; *p = 1; return NEXT + *p;",
        "_Alignas(64) volatile char p[64]; *p = 1; return NEXT + *p;",
        "_Alignas(64) volatile char q[8]; volatile char p[1 + path % 9];"
        " *p = *q = 1; return NEXT + *p;",
        "volatile char p[200]; *p = 1; return NEXT + *p;",
        "if (path & 256) return NEXT + 1; else return NEXT * 3;",
    ]
    lines = ['#include "host.h"', "typedef int step(unsigned, int);", "extern step *steps[];"]
    lines.append(
        f"#define NEXT steps[path % {count}](path / {count} * 2654435761U % 997, left - 1)"
    )
    for index in range(count):
        leaf = "if (left <= 0) { ask_cheaply(1); return 0; }"
        lines.append(f"int f{index}(unsigned path, int left) {{ {leaf} {chance.choice(bodies)} }}")
    lines.append(f"step *steps[] = {{{', '.join(f'f{i}' for i in range(count))}}};")
    walk = f"steps[rand() % {count}](rand() % 300, rand() % 12)"
    lines.append(f"int main(void) {{ srand({seed}); for (int i = 0; i < 20000; i++) {walk}; }}")
    return "\n".join(lines)


def assert_all_stacks_checked(run):
    timed = sum(api["timed_calls"] for api in run.report["apis"])
    assert (run.returncode, run.stderr) == (0, f"stack check: {timed} agree, 0 differ\n")


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_stack_cache_agrees_with_libgcc_on_every_call(tmp_path, compiler, flags):
    (tmp_path / "random.c").write_text(random_program(len(compiler + flags) * 31 + ord(flags[2])))
    arguments = [tmp_path / "app", tmp_path / "random.c", *SIMULATED, *flags.split()]
    run = preload(compile_to(*arguments, compiler=compiler), LD_PRELOAD=CHECKING_SHIM)
    assert run.report.calls[ASKED] == 20000
    assert_all_stacks_checked(run)


def test_stack_cache_agrees_beneath_python():
    python, library = tool("python-3.12") / "bin/python", plugin("callback.c", *SIMULATED)
    script = HOSTS / "frames.py"
    assert_all_stacks_checked(
        preload(python, script, library, "sandwich", LD_PRELOAD=CHECKING_SHIM)
    )
