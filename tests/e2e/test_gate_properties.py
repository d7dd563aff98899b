"""Seeded programs in C and Python, each edited in ways whose verdict is known."""

import dataclasses
import json
import random
import re
import sys
import textwrap

import pytest
from harness import SIMULATED, STANDIN, compile_to, cudaspy, preload


@dataclasses.dataclass
class Language:
    file: str
    head: str
    function: str
    loop: str
    condition: str
    end: str
    statement: str
    comment: str
    main: str
    in_thread: str


C = Language(
    "app.c",
    """#include "shapes.h"
static void *kept;
#define work(name) LAUNCH_NAMED(name, 1000)
#define wait_for_gpu() cudaDeviceSynchronize()
#define allocate() cudaMalloc(&kept, 256)
static int chance(int most) { return 1 + rand() % most; }
#include <pthread.h>
static int own_rank;
static void *begin(void *stage) { ((void (*)(int, int))stage)(own_rank, 0); return NULL; }
static pthread_t thread;
#define in_thread(stage) pthread_create(&thread, NULL, begin, stage), pthread_join(thread, NULL)""",
    "static void {}(int rank, int step) {{",
    "for (int {0} = 0, end = {1}; {0} < end; {0}++) {{",
    "if ({}) {{",
    "}",
    "{};",
    " // ",
    "int main(int count, char **words) {{ standin_set_slowness(0); standin_set_kernel_ns(0); "
    "srand(atoi(words[2])); int rank = own_rank = atoi(words[1]);\n{}\n}}",
    "in_thread({});",
)
PYTHON = Language(
    "app.py",
    f"""import ctypes, random, sys, threading
cuda = ctypes.CDLL("{STANDIN}/libcudart_standin.so")
cuda.standin_set_slowness(ctypes.c_double(0)); cuda.standin_set_kernel_ns(ctypes.c_uint64(0))
names, rank = {{}}, int(sys.argv[1]); random.seed(sys.argv[2])
def work(name):
    name = names.setdefault(name, name.encode())
    cuda.cuLaunchKernel(name, 1000, 1, 1, 64, 1, 1, 0, None, None, None)
wait_for_gpu = cuda.cudaDeviceSynchronize
def allocate(): cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), 256)
def chance(most): return random.randint(1, most)
def in_thread(stage):
    thread = threading.Thread(target=stage, args=(rank, 0)); thread.start(); thread.join()""",
    "def {}(rank, step):",
    "for {0} in range({1}):",
    "if {}:",
    "",
    "{}",
    "  # ",
    "{}",
    "in_thread({})",
)


def block(language, header, body):
    return [header, *("    " + line for line in body), language.end]


def step_of(language, number, loop, change):
    def do(text, mark=""):
        return [language.statement.format(text) + (language.comment + mark) * bool(mark)]

    def when(test, body):
        return block(language, language.condition.format(test), body)

    parts = f"chance({2 * loop['parts']})" if loop["is_uneven"] else loop["parts"]
    inner = do(f'work("part{number}")') + do("wait_for_gpu()", "new") * (change == "inner")
    lines = do(f'work("first{number}")') + block(language, language.loop.format("i", parts), inner)
    lines += do("wait_for_gpu()", "result") * loop["waits"]
    lines += when(f"step % {loop['logs']} == 1", do("wait_for_gpu()", "log"))
    if change in ("sync", "rare", "rank"):
        test = {"sync": "step >= 0", "rare": "step % 9 == 4", "rank": "rank == 0"}[change]
        lines += when(test, do("wait_for_gpu()", "new"))
    return lines + do("allocate()", "new") * (change == "allocation")


def source_of(language, loops, length=1, change=None, at=0, name="stage", is_extracted=False):
    lines, calls = [language.head], []
    for number, loop in enumerate(loops):
        body = step_of(language, number, loop, change if number == at else None)
        if is_extracted:
            lines += block(language, language.function.format(f"round{number}"), body)
            body = [language.statement.format(f"round{number}(rank, step)")]
        body = block(language, language.loop.format("step", int(length * loop["steps"])), body)
        lines += block(language, language.function.format(f"{name}{number}"), body)
        direct = language.statement.format("{}(rank, 0)")
        calls.append(
            (language.in_thread if loop["has_thread"] else direct).format(f"{name}{number}")
        )
    return "\n".join([*lines, language.main.format("\n".join(calls))]) + "\n"


@pytest.mark.parametrize("language", [C, PYTHON], ids=["C", "Python"])
@pytest.mark.parametrize("seed", range(8))
def test_only_a_regression_fails_and_at_its_line(tmp_path, language, seed):
    pick = random.Random(seed)
    loops = [
        {
            "steps": pick.randrange(60, 140),
            "parts": pick.choice([3, 8]),
            "is_uneven": pick.random() < 0.4,
            "waits": pick.random() < 0.6,
            "logs": pick.choice([7, 15]),
            "has_thread": pick.random() < 0.4,
        }
        for _ in range(pick.randint(1, 3))
    ]
    ranks, runs = pick.choice([1, 3]), iter(range(100))

    def record(**edits):
        number = next(runs)
        path = tmp_path / str(number) / language.file
        path.parent.mkdir()
        path.write_text(source_of(language, loops, **edits))
        command = [sys.executable, "-B", path]
        if language is C:
            command = [compile_to(path.parent / "app", path, f"-O{seed % 3}", "-w", *SIMULATED)]
        for rank in range(ranks):
            arguments = str(rank), str(100 * number + rank)
            assert not preload(
                *command, *arguments, RANK=rank, CUDASPY_OUTPUT=path.parent
            ).returncode
        return path

    def accept(path):
        assert cudaspy("baseline", "-o", path.parent / "b.json", path.parent).returncode == 0
        return path.parent / "b.json"

    def judge(baseline, path):
        done = cudaspy("check", "--format=json", "--baseline", baseline, path.parent)
        return json.loads(done.stdout)

    sound = record()
    baseline = accept(sound)
    for edits in [{}, {"length": 0.5}, {"length": 3}, {"name": "phase", "is_extracted": True}]:
        gate = judge(baseline, record(**edits))["gate"]
        assert gate["status"] == 0, (edits, gate)
    for change in pick.sample(["sync", "rare", "rank", "inner", "allocation"], 2):
        worse = record(
            change=change, at=pick.randrange(len(loops)), length=pick.choice([0.5, 1, 3])
        )
        report = judge(baseline, worse)
        lines = [
            n for n, text in enumerate(worse.read_text().splitlines(), 1) if text.endswith(" new")
        ]
        stacks = [f["stack"] for f in report["findings"] if f["fails_gate"]]
        assert report["gate"]["status"] == 1, change
        assert stacks and all(any(frame["line"] in lines for frame in stack) for stack in stacks)
        assert judge(accept(worse), sound)["gate"]["status"] == 0, change


def judged_script(tmp_path, old, new, *flags):
    """Both are Python, after the generator's own helpers."""
    for name, text in [("old", old), ("new", new)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "app.py").write_text(PYTHON.head + "\n" + textwrap.dedent(text))
        preload(
            sys.executable,
            "-B",
            tmp_path / name / "app.py",
            "0",
            "0",
            CUDASPY_OUTPUT=tmp_path / name,
        )
    assert cudaspy("baseline", "-o", tmp_path / "b.json", tmp_path / "old").returncode == 0
    return cudaspy("check", "--baseline", tmp_path / "b.json", *flags, tmp_path / "new")


def test_a_line_that_varies_does_not_loosen_the_others(tmp_path):
    script = """
        for step in range(100):
            for _ in range(10): work("train")
            work("update")
            for batch in range(20 * (step % 25 == 24)):
                for layer in range(3): work(f"evaluate{layer}")
        """
    done = judged_script(tmp_path, script, script.replace("range(10)", "range(13)"))
    assert done.returncode == 1 and "13 launches a step, up from 10" in done.stdout


def test_a_run_with_other_loops_cannot_be_compared(tmp_path):
    script = 'for step in range(50): work("{}")'
    done = judged_script(tmp_path, script.format("one"), script.format("another"))
    assert done.returncode == 3 and "none of the baseline's loops" in done.stdout


@pytest.mark.parametrize(("pattern", "status"), [("log_metrics", 0), ("other", 1)])
def test_growth_can_be_suppressed(tmp_path, pattern, status):
    script = """
        def log_metrics(): {}
        for step in range(50):
            work("train")
            log_metrics()
        """
    (tmp_path / "s.txt").write_text(f"step-growth:{pattern}")
    flags = "--suppressions", tmp_path / "s.txt"
    done = judged_script(tmp_path, script.format("pass"), script.format("wait_for_gpu()"), *flags)
    assert (done.returncode, "unused suppression" in done.stdout) == (status, bool(status))


def test_a_monitor_thread_follows_the_clock(tmp_path):
    script = """
        import threading, time
        def monitor():
            for _ in range({}):
                cuda.cudaMemGetInfo(*[ctypes.byref(ctypes.c_size_t())] * 2)
                time.sleep(0.002)
        for step in range(30):
            work("train")
            if not step: threading.Thread(target=monitor).start()
        """
    assert judged_script(tmp_path, script.format(20), script.format(200)).returncode == 0


def test_a_librarys_loop_that_is_reached_in_two_ways_passes_its_own_baseline(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/library.py").write_text("""
def layers(work):
    for _ in range(12): work("layer")
def generate(work):
    layers(work)
    for token in range(20):
        layers(work)
        work("sample")
""")
    script = f"sys.path.append('{tmp_path}/site-packages'); import library; library.generate(work)"
    assert judged_script(tmp_path, script, script).returncode == 0


@pytest.mark.parametrize(("rounds", "status"), [(12, 0), (60, 1)])
def test_only_a_short_loop_before_the_steps_is_set_up(tmp_path, rounds, status):
    script = f"""
        for layer in range({rounds}):
            work("initialise")
            pass
        for step in range(2000):
            work("train")
        """
    assert (
        judged_script(tmp_path, script, script.replace("pass", "allocate()")).returncode == status
    )


@pytest.mark.parametrize("old_text", ["wait_for_gpu()", "_ = wait_for_gpu()"])
@pytest.mark.parametrize("place", ["one", "two", "three"])
def test_of_lines_that_read_the_same_only_the_new_one_is_named(tmp_path, place, old_text):
    script = """
        def log():
            work("norm")
            {one}
        for step in range(50):
            work("first")
            {two}
            work("second")
            {old}
            log()
            {three}
        """
    empty = dict.fromkeys(["one", "two", "three"], "pass")
    new = script.format(**{**empty, place: "wait_for_gpu()"}, old="wait_for_gpu()")
    done = judged_script(tmp_path, script.format(**empty, old=old_text), new, "--format=json")
    (finding,) = [f for f in json.loads(done.stdout)["findings"] if f["fails_gate"]]
    lines = (PYTHON.head + "\n" + script).splitlines()
    assert lines[finding["site"]["line"] - 1].strip() == "{" + place + "}"
    assert "1 sync a step, up from none" in finding["message"]


def test_the_verdict_names_a_loop_that_is_not_the_steps(tmp_path):
    script = """
        for step in range(300):
            work("train")
        for batch in range(60):
            work("evaluate")
            pass
        """
    done = judged_script(tmp_path, script, script.replace("pass", "wait_for_gpu()"), "--quiet")
    line = len(PYTHON.head.splitlines()) + 4
    assert re.search(
        rf"up from none, in the loop at \S*app.py:{line}\b", " ".join(done.stderr.split())
    )


def test_threads_that_take_turns_are_no_warm_up(tmp_path):
    script = """
        def worker(rank, _):
            for epoch in range(1):
                for step in range(200):
                    work("train")
                    if is_first and step % 20 == 0: pass
                wait_for_gpu()
        for number in range(4):
            is_first = number == 0
            in_thread(worker)
        """
    done = judged_script(tmp_path, script, script.replace("pass", "wait_for_gpu()"))
    assert done.returncode == 1


SCHEDULED = """
    for step in range({steps}):
        work("train")
        if step % {period} == 3:
            for batch in range(8):
                work("evaluate")
                wait_for_gpu()
                {more}
    """


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"steps": 44}, 0),
        ({"steps": 1004}, 0),
        ({"period": 10}, 1),
        ({"more": "wait_for_gpu()"}, 1),
    ],
)
def test_a_schedule_is_not_taken_for_chance(tmp_path, change, status):
    usual = {"steps": 103, "period": 20, "more": "pass"}
    old, new = SCHEDULED.format(**usual), SCHEDULED.format(**{**usual, **change})
    assert judged_script(tmp_path, old, new).returncode == status


def test_source_that_only_one_side_has_changes_nothing(tmp_path):
    script = SCHEDULED.format(steps=200, period=20, more="pass")
    gone = script + "import os; os.remove(__file__)"
    for number, sides in enumerate([(script, gone), (gone, script)]):
        (tmp_path / str(number)).mkdir()
        done = judged_script(tmp_path / str(number), *sides)
        assert done.returncode == 0, done.stdout


def test_a_helpers_new_caller_is_named(tmp_path):
    script = """
        def settle():
            wait_for_gpu()
        for step in range(50):
            work("first")
            settle()
            work("second")
            pass
        """
    done = judged_script(tmp_path, script, script.replace("pass", "settle()"), "--format=json")
    (finding,) = [f for f in json.loads(done.stdout)["findings"] if f["fails_gate"]]
    assert finding["evidence"].endswith(f"app.py:{len(PYTHON.head.splitlines()) + 8}")
    assert "1 sync a step, up from none" in finding["message"]


@pytest.mark.parametrize(("most", "status"), [(5, 0), (4, 1)])
def test_a_limit_holds_for_each_thread_of_a_pool(tmp_path, most, status):
    script = """
        def serve():
            for request in range(100):
                work("read")
                for token in range(chance(5)):
                    work("decode")
                    wait_for_gpu()
                    time.sleep(0.0001)
        import time
        pool = [threading.Thread(target=serve) for _ in range(3)]
        for thread in pool: thread.start()
        """
    (tmp_path / "app.py").write_text(PYTHON.head + textwrap.dedent(script))
    run = preload(sys.executable, tmp_path / "app.py", "0", "0")
    assert cudaspy("check", "--limit", f"step:sync={most}", run.folder).returncode == status


@pytest.mark.parametrize(("more", "status"), [("pass", 3), ("allocate()", 1)])
def test_a_job_with_fewer_ranks_fails_only_for_a_new_line(tmp_path, more, status):
    script = "\nfor step in range(50):\n work('train')\n if not rank: wait_for_gpu()\n {}"
    for name, ranks, line in [("old", 4, "pass"), ("new", 2, more)]:
        (tmp_path / f"{name}.py").write_text(PYTHON.head + script.format(line))
        for rank in range(ranks):
            command = sys.executable, tmp_path / f"{name}.py", str(rank), "0"
            preload(*command, RANK=rank, CUDASPY_OUTPUT=tmp_path / name)
    cudaspy("baseline", "-o", tmp_path / "b.json", tmp_path / "old")
    assert (
        cudaspy("check", "--baseline", tmp_path / "b.json", tmp_path / "new").returncode == status
    )


def test_several_loops_cannot_be_compared_with_a_run_without_source(tmp_path):
    script = """
        for epoch in range(3):
            for step in range(30): work("forward"), work("backward")
            for batch in range(12): work("evaluate"), wait_for_gpu()
        """
    done = judged_script(tmp_path, script, script + "import os; os.remove(__file__)")
    assert done.returncode == 3 and "only one of the two" in " ".join(done.stdout.split())


LONG_RUN = """#include "shapes.h"
int main(int count, char **words) {
    standin_set_slowness(0), standin_set_kernel_ns(0);
    int steps = atoi(words[1]), period = atoi(words[2]), batches = atoi(words[3]);
    void *kept;
    for (int step = 0; step < steps; step++) {
        LAUNCH_NAMED("first", 1000);
        for (int layer = 0; layer < atoi(words[4]); layer++)
            LAUNCH_NAMED("layer", 1000);
        for (int block = 0; !step && block < 90; block++)
            cudaMalloc(&kept, 256);
        for (int batch = 0; step % period == 1 && batch < batches; batch++)
            cudaDeviceSynchronize();
    }
    for (int step = 0; step < atoi(words[5]); step++)
        LAUNCH_NAMED("later", 1000);
}
"""


@pytest.mark.parametrize(
    ("period", "batches", "layers", "later"),
    [(10, 1, 3, 300000), (100, 37, 3, 300000), (100, 1, 6000, 0), (100, 37, 6000, 0)],
    ids=["lost loop", "lost loop with bursts", "rare line", "rare bursts"],
)
def test_a_schedule_that_the_ring_has_lost_still_holds(tmp_path, period, batches, layers, later):
    (tmp_path / "app.c").write_text(LONG_RUN)
    app = compile_to(tmp_path / "app", tmp_path / "app.c", "-O0", "-w", *SIMULATED)

    def record(steps, period=period):
        return preload(app, *map(str, [steps, period, batches, layers, later])).folder

    assert cudaspy("baseline", "-o", tmp_path / "b.json", record(999)).returncode == 0
    for run, status in [
        (record(102), 0),
        (record(502), 0),
        (record(3002), 0),
        (record(999, period // 2), 1),
    ]:
        done = cudaspy("check", "--baseline", tmp_path / "b.json", run)
        assert done.returncode == status, done.stdout


@pytest.mark.parametrize(
    ("when", "steps"),
    [
        ("step < 100 or step % 100 == 0", 250),
        ("step >= 1000 and step % 100 == 0", 20000),
        ("step in (0, 3, 9, 40, 70)", 100),
    ],
)
@pytest.mark.parametrize("edit", ["", "_ = "])
def test_a_line_may_come_more_or_less_often_at_first(tmp_path, when, steps, edit):
    script = """
        for step in range({}):
            work("train")
            if {}: {}wait_for_gpu()
        """
    done = judged_script(tmp_path, script.format(3000, when, ""), script.format(steps, when, edit))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("late", "status"), [(3, 0), (40, 1)])
def test_a_cache_that_fills_early_may_differ_by_chance(tmp_path, late, status):
    script = """
        for step in range({}):
            work("train")
            if step in (5, 9, 40, 70) or 100 <= step < 100 + {}: allocate()
        """
    done = judged_script(tmp_path, script.format(1000, 0), script.format(300, late))
    assert done.returncode == status, done.stdout


def test_a_rare_line_is_given_by_its_total_and_a_helper_with_its_caller(tmp_path):
    script = """
        def save():
            wait_for_gpu()
        for step in range(2000):
            work("train")
            if step % {} == 7: save()
        """
    done = judged_script(tmp_path, script.format(400), script.format(100), "--format=json")
    (finding,) = [f for f in json.loads(done.stdout)["findings"] if f["fails_gate"]]
    assert "20 syncs in 2,000 steps, up from 5 syncs" in finding["message"]
    assert finding["evidence"].endswith(f"app.py:{len(PYTHON.head.splitlines()) + 6}")
