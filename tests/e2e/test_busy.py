"""Which lines keep the GPU busy, in which steps, and what stands apart from those."""

import sys

import pytest
from harness import SIMULATED, STANDIN, build, cudaspy, marked, place, plugin, preload, read_report

CUDA = f"""
import ctypes
cuda = ctypes.CDLL("{STANDIN}/libcudart_standin.so")
cuda.cudaFree(None)
cuda.standin_set_kernel_ns(ctypes.c_uint64(200_000))
def run(name):
    cuda.cuLaunchKernel(name, 1000, 1, 1, 64, 1, 1, 0, None, None, None)
def wait():
    cuda.cudaDeviceSynchronize()
class Tensor:
    def __format__(self, _):
        for _ in range(100):
            run(b"element")
            wait()
        return ""
"""
TRAINER = """
import torch.cuda as cuda
def compute_loss():
    cuda.run(b"gemm")
def backward():
    cuda.run(b"gemm_back")
def optimizer_step():
    cuda.run(b"adam")
def train():
    for _ in range(20):
        compute_loss()
        backward()
        optimizer_step()
        cuda.run(b"isnan")
        cuda.wait()
def generate():
    for _ in range(20):
        compute_loss()
        cuda.run(b"sample")
"""


def recorded(scenario, optimisation="-O2", **variables):
    run = preload(build("busy.c", *SIMULATED, optimisation), scenario, **variables)
    assert run.returncode == 0, run.stderr
    return run


@pytest.fixture
def python(tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "torch").mkdir(parents=True)
    (packages / "torch/cuda.py").write_text(CUDA)
    (packages / "trainer.py").write_text(TRAINER)

    def run(text):
        (tmp_path / "main.py").write_text(text)
        done = preload(sys.executable, "-B", tmp_path / "main.py", PYTHONPATH=packages)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_a_wrapper_gives_way_to_its_callers_and_other_functions_do_not(optimisation):
    gpu = recorded("wrapped", optimisation).report["gpu"]
    names = "first second smooth restrict finish".split()
    assert {e["kernel"]: place(e["user_site"]) for e in gpu["busy"]} == {
        name: marked("busy.c", f"site: {name}") for name in names
    }
    assert marked("busy.c", "site: wrapper") in {place(e["site"]) for e in gpu["busy"]}
    assert sum(e["ns"] for e in gpu["busy"]) == gpu["busy_ns"]
    assert gpu["device_name"] == "Simulated GPU"


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_every_layout_has_the_lines(format):
    text = cudaspy("report", "--format", format, recorded("wrapped").folder).stdout
    assert "GPU busy" in text and "busy.c:{}".format(marked("busy.c", "site: smooth")[1]) in text


def test_a_diff_names_the_lines_whose_gpu_time_has_changed():
    old, new = recorded("wrapped"), recorded("wrapped", SLOWER=1)
    table = cudaspy("diff", old.folder, new.folder).stdout.partition("new GPU time")[2]
    assert "busy.c:{}".format(marked("busy.c", "site: second")[1]) in table


def test_a_librarys_training_loop_is_divided_by_its_phases(python):
    run = python("import trainer\ntrainer.train()\n")
    phases = {entry["kernel"]: entry["phase"] for entry in run.report["gpu"]["busy"]}
    assert phases == {
        "gemm": "forward",
        "gemm_back": "backward",
        "adam": "optimiser",
        "isnan": None,
    }
    text = cudaspy("report", "--all", run.folder).stdout
    assert "main.py:2 [optimiser]" in text and "main.py:2 [trainer.py:14]" in text


def test_a_call_with_one_phase_stays_one_line(python):
    run = python("import trainer\ntrainer.generate()\n")
    assert [entry["phase"] for entry in run.report["lines"]] == [None] * len(run.report["lines"])


@pytest.mark.parametrize("name", ["cache/ab/c" + "ab27" * 12 + "xyz.py", "<eval_with_key>.3"])
def test_generated_code_is_not_the_users(python, name):
    report = python(f"""import torch.cuda as cuda
exec(compile("def call(): cuda.run(b'fused')", "{name}", "exec"))
for _ in range(20):
    call()
cuda.wait()
""").report
    assert [place(entry["user_site"]) for entry in report["gpu"]["busy"]] == [("main.py", 4)]


def test_formatting_a_tensor_is_the_users_own_doing(python):
    report = python(
        "import torch.cuda as cuda\nfor _ in range(20):\n    f'{cuda.Tensor()}'\n"
    ).report
    advice = [f["advice"] for f in report["findings"] if f["rule"] == "sync-in-loop"]
    assert advice and all("format a tensor" in text and "patch" not in text for text in advice)


def test_many_lines_that_suffer_from_one_call_are_one_finding(python, tmp_path):
    (tmp_path / "site-packages/scratch.py").write_text("""import ctypes
from torch.cuda import cuda
def work():
    cuda.cudaMalloc(ctypes.byref(buffer := ctypes.c_void_p()), 4096)
    cuda.cudaFree(buffer)
""")
    run = python("import scratch\nfor _ in range(20):\n" + "    scratch.work()\n" * 20)
    (finding,) = run.report["findings"]
    assert (finding["calls"], len(finding["callers"])) == (400, 20)


@pytest.mark.parametrize(("scenario", "count"), [("two_loops", 20), ("side_thread", 200)])
def test_the_steps_are_those_of_the_main_loop(scenario, count):
    assert recorded(scenario).report["steps"]["count"] == count


@pytest.mark.parametrize(
    ("cards", "words"), [("00", "2 processes that share 1 GPU"), ("01", "2 GPUs")]
)
def test_ranks_have_the_same_steps_and_their_cards_are_counted(tmp_path, cards, words):
    for rank, card in enumerate(cards):
        recorded("rank", RANK=rank, CUDA_VISIBLE_DEVICES=card, CUDASPY_OUTPUT=tmp_path)
    assert [rank["steps"] for rank in read_report(tmp_path)["ranks"]] == [120, 120]
    assert f"the average of {words}." in cudaspy("report", tmp_path).stdout


def test_the_headline_counts_the_steps_of_all_workers(tmp_path):
    host = build("busy.c", *SIMULATED, "-O2")
    done = cudaspy("run", "-o", tmp_path, "sh", "-c", f"{host} rank & {host} rank; wait")
    report = read_report(tmp_path)
    assert report["gpu"]["steps"]["count"] == report["steps"]["count"] == 240
    assert "cudaspy: 240 steps" in done.stderr


@pytest.mark.parametrize("gpu_time", [0, 1])
@pytest.mark.native("what a thread is blocked in")
def test_stalls_stand_apart_with_or_without_gpu_time(gpu_time):
    run = recorded("stalling", CUDASPY_GPU_TIME=gpu_time)
    stall = run.report["stalls"][0]
    assert (stall["cause"], place(stall["site"])) == ("host", marked("busy.c", "site: stalled"))
    assert stall["count"] >= 4 and stall["ns"] > 1_100_000_000
    assert "Stalls" in cudaspy("report", run.folder).stdout


@pytest.mark.native("what a thread is blocked in")
def test_a_diff_tells_of_new_stalls():
    text = cudaspy("diff", recorded("rank").folder, recorded("stalling").folder).stdout
    assert (
        "in all, most at " in text
        and "busy.c:{}".format(marked("busy.c", "site: stalled")[1])
        in text.partition("stalls: ")[2]
    )


def test_a_pause_on_one_rank_does_not_lengthen_its_step(tmp_path):
    for rank in range(2):
        recorded("stalling", RANK=rank, CUDASPY_OUTPUT=tmp_path)
    report = read_report(tmp_path)
    assert sum(rank["window_ns"] for rank in report["ranks"]) == report["gpu"]["window_ns"]


def test_a_wrapper_gives_way_for_the_launch_that_starts_cuda(python):
    report = python(f"""import ctypes
cuda = ctypes.CDLL("{plugin("framework.c", *SIMULATED)}")
def step():
    cuda.launch()
    cuda.launch()
step()
for _ in range(20):
    step()
""").report
    (kernel,) = report["kernels"]
    assert kernel["user_site"]["function"] == "step" and kernel["other_lines"] == 1


def test_python_frames_that_were_cut_off_are_mentioned(python):
    script = """import torch.cuda as cuda
def down(depth): down(depth - 1) if depth else cuda.run(b"leaf")
down(%d)
"""
    for depth, is_cut in (20, False), (300, True):
        hints = python(script % depth).report["coverage"]["hints"]
        assert any("end early" in hint for hint in hints) == is_cut


def test_a_step_that_is_also_called_to_warm_up_is_no_wrapper(python):
    report = python("""import torch.cuda as cuda
def step(): cuda.run(b"stencil")
for _ in range(10): step()
for _ in range(50): step()
cuda.wait()
""").report
    assert [entry["user_site"]["line"] for entry in report["gpu"]["busy"]] == [2]


def test_one_kernels_wrapper_gives_way_to_callers_that_take_turns(python):
    report = python("""import torch.cuda as cuda
def smooth(): cuda.run(b"stencil")
for _ in range(30):
    smooth()
    smooth()
cuda.wait()
""").report
    assert {entry["user_site"]["line"] for entry in report["gpu"]["busy"]} == {4, 5}


def test_a_kernel_behind_a_wrapper_is_still_the_users(python, tmp_path):
    (tmp_path / "site-packages/numba.py").write_text(CUDA)
    report = python("""import numba
def launch(): numba.run(b"stencil")
for _ in range(100): launch()
numba.wait()
""").report
    assert [entry["user_site"]["line"] for entry in report["gpu"]["busy"]] == [3]
    assert any("ncu --set full -k stencil" in hint for hint in report["coverage"]["hints"])


def test_a_wrapper_of_a_wrapper_gives_way_too(python):
    report = python("""import torch.cuda as cuda
def inner(name): cuda.run(name)
def outer(name): inner(name)
def relaunch(): cuda.run(b"third")
for _ in range(20):
    outer(b"first")
    outer(b"second")
    relaunch()
cuda.wait()
""").report
    lines = {entry["kernel"]: entry["user_site"]["line"] for entry in report["gpu"]["busy"]}
    assert lines == {"first": 6, "second": 7, "third": 4}


def test_a_function_that_a_library_has_made_by_exec_is_not_the_users(python, tmp_path):
    (tmp_path / "site-packages/maker.py").write_text("""import torch.cuda as cuda
exec("def made(): cuda.run(b'made')")
""")
    report = python(
        "import maker\nfor _ in range(20):\n    maker.made()\nmaker.cuda.wait()\n"
    ).report
    assert [place(entry["user_site"]) for entry in report["gpu"]["busy"]] == [("main.py", 3)]


def test_an_evaluation_now_and_then_is_not_the_main_loop(python):
    steps = python("""import torch.cuda as cuda
for step in range(100):
    cuda.run(b"train")
    cuda.wait()
    for _ in range(30 * (step % 20 == 19)):
        cuda.run(b"evaluate")
        cuda.wait()
""").report["steps"]
    assert (steps["count"], steps["loop"]["line"]) == (100, 2)


def test_a_call_in_the_first_layer_alone_does_not_make_logging_the_step(python):
    steps = python("""import torch.cuda as cuda
def step():
    for layer in range(3):
        if not layer:
            cuda.run(b"cast")
    cuda.run(b"loss")
    cuda.run(b"update")
for count in range(60):
    step()
    if count % 4 == 3:
        cuda.wait()
""").report["steps"]
    assert (steps["count"], steps["loop"]["line"]) == (60, 8)


def test_long_work_after_the_last_step_is_mentioned(python):
    run = python("""import ctypes, torch.cuda as cuda
for _ in range(100):
    cuda.run(b"calibrate")
    cuda.wait()
cuda.cuda.standin_set_kernel_ns(ctypes.c_uint64(2_000_000_000))
cuda.run(b"solve")
cuda.wait()
""")
    assert "after the last step" in cudaspy("report", run.folder).stdout
