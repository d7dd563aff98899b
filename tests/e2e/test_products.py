"""The products of a run, and the rules about a GPU that is busy."""

import functools
import json
import sys

import pytest
from harness import SIMULATED, STANDIN, build, cudaspy, marked, place, preload, read_report

RULES = {
    *("no-tensor-cores", "misaligned-matmul", "layout-conversion", "unfused-attention"),
    *("low-occupancy", "oversized-grid", "underfilled-grid", "pageable-async-copy"),
}
TO_NHWC, TO_NCHW = (f"{name}Kernel<__half, __half, float>" for name in ("nchwToNhwc", "nhwcToNchw"))


@functools.cache
def model(settings="", **variables):
    """A host that wakes late from nearly all its waits cannot be told from a shared GPU, for which
    no fix is priced. A busy machine does that to about one run in a hundred."""
    for _ in range(3):
        run = preload(build("model.c", *SIMULATED), *settings.split(), **variables)
        assert run.returncode == 0, run.stderr
        if not (run.report["gpu"] and run.report["gpu"]["seems_shared"]):
            return run
    pytest.fail("the GPU seems shared in every run")


def scenario(*words, **variables):
    run = preload(build("busy_kernels.c", *SIMULATED), *map(str, words), **variables)
    assert run.returncode == 0, run.stderr
    return run


def at(mark, source="model.c"):
    return marked(source, f"site: {mark}")


def found(run):
    return {f["rule"]: f for f in run.report["findings"] if f["rule"] in RULES}


def severities(run):
    return {rule: finding["gate_severity"] for rule, finding in found(run).items()}


@pytest.mark.parametrize("gpu_time", ["0", "1"])
@pytest.mark.parametrize("graph", ["no", "yes"])
def test_each_line_has_its_shape_and_exact_flops(graph, gpu_time):
    """A second graph, of another shape, is captured at the same lines and never launched."""
    matmuls = model(f"graph={graph} steps=7", CUDASPY_GPU_TIME=gpu_time).report["matmuls"]
    keys = ["m", "n", "k", "batch", "type", "calls", "flops"]
    assert {place(p["site"]): [p[key] for key in keys] for p in matmuls} == {
        at("head"): [50304, 4096, 768, 1, "bf16", 7, 7 * 2 * 50304 * 4096 * 768],
        at("up"): [3072, 4096, 768, 1, "bf16", 14, 14 * 2 * 3072 * 4096 * 768],
        at("down"): [768, 4096, 3072, 1, "bf16", 14, 14 * 2 * 3072 * 4096 * 768],
    }
    assert len(matmuls) == 3
    assert {p["gpu_ns"] is None for p in matmuls} == {graph == "yes" or gpu_time == "0"}


def test_endless_shapes_take_bounded_room_and_keep_their_flops():
    steps = 500
    matmuls = model(f"lengths=growing length=8 vocabulary=64 width=16 steps={steps}").report[
        "matmuls"
    ]
    head = [product for product in matmuls if place(product["site"]) == at("head")]
    lengths = [8 + 8 * step for step in range(steps)]
    assert len(head) < 70 and sum(product["calls"] for product in head) == steps
    assert sum(product["flops"] for product in head) == sum(2 * 64 * 16 * 4 * n for n in lengths)
    assert [product["n"] for product in head if product["varies"]] == [4 * lengths[-1]]


def test_a_product_has_the_time_of_all_its_kernels():
    report = scenario("sgemm", 128, 128, 1 << 20, 0, 10).report
    kernels = [k["gpu_ns"] for k in report["kernels"] if k["name"] != "other"]
    assert len(kernels) == 2 and report["matmuls"][0]["gpu_ns"] == pytest.approx(
        sum(kernels), abs=2
    )


def test_a_product_that_fails_is_a_failure_and_no_work():
    report = scenario("sgemm", -1, 8, 8, 0, 1).report
    (failure,) = report["failures"]
    assert report["matmuls"] == [] and place(failure["site"]) == at("sgemm", "busy_kernels.c")


def test_a_product_from_python_is_at_its_line(tmp_path):
    (script := tmp_path / "train.py").write_text(
        f"import ctypes\nblas = ctypes.CDLL('{STANDIN}/libcublas_standin.so')\n"
        "handle = ctypes.byref(ctypes.c_int(3))\nfor _ in range(5):\n"
        "    blas.cublasSgemm_v2(handle, 0, 0, 16, 32, 48, 0, None, 16, None, 48, 0, None, 16)\n"
    )
    (product,) = preload(sys.executable, script).report["matmuls"]
    assert (place(product["site"]), product["type"], product["calls"]) == (
        ("train.py", 5),
        "tf32",
        5,
    )


def test_the_recent_past_has_its_own_products():
    run = model("steps=200")
    recent = read_report("--last", "50ms", run.folder)
    launches = next(k["launches"] for k in recent["kernels"] if k["name"] == "standin_gemm_half")
    assert sum(product["calls"] for product in recent["matmuls"]) == launches < 5 * 200


def test_the_overview_gives_rates_and_the_share_of_the_peak():
    run = model("type=fp32 attention=plain")
    text = " ".join(cudaspy("report", run.folder).stdout.split())
    use, steps = run.report["utilisation"], run.report["steps"]["count"]
    assert "fp32 matmul, " in text and "TFLOP/s" in text and "cuDNN" in text
    assert use["flops"] == pytest.approx(sum(p["flops"] for p in run.report["matmuls"]) / steps)
    assert use["peak_share"] == pytest.approx(use["flops_per_second"] / (132 * 256 * 1.98e9), 1e-4)
    assert model("device=unknown").report["utilisation"]["peak_share"] is None


@pytest.mark.parametrize("device", ["known", "unknown"])
@pytest.mark.parametrize(
    ("slow", "fixed", "rule", "mark", "change"),
    [
        ("type=fp32", "type=tf32", "no-tensor-cores", "head", "CUBLAS_COMPUTE_32F_FAST_TF32"),
        ("vocabulary=50257", "", "misaligned-matmul", "head", "50,257 to 50,304"),
        ("offset=2", "", "misaligned-matmul", "head", "address"),
        ("attention=plain length=2048", "length=2048", "unfused-attention", "softmax", "fused"),
    ],
)
def test_a_mistake_is_found_with_a_true_bound_and_its_fix_is_quiet(
    slow, fixed, rule, mark, change, device
):
    before, after = (model(f"{settings} device={device} steps=40") for settings in (slow, fixed))
    assert (severities(before), severities(after)) == ({rule: "warning"}, {})
    finding = found(before)[rule]
    assert place(finding["site"]) == at(mark) and change in finding["advice"]
    gain = 1 - work_ns(after) / work_ns(before)
    assert finding["saving_is_upper_bound"] and "results" in finding["advice"]
    assert 0.9 * gain <= finding["saving_ns"] / work_ns(before) <= 1.5 * gain


def test_a_run_that_ends_ahead_of_the_gpu_says_so_and_gives_no_rate():
    """The first step's last product takes far longer than the host's whole loop."""
    ahead = model("type=fp32 steps=30 vocabulary=50000000 wait=no")
    assert ahead.report["gpu"] is None and "sync" in ahead.report["why_no_gpu_time"]
    text = cudaspy("report", ahead.folder).stdout
    assert "no GPU time: the work was not seen to end" in text and "FLOP/s" not in text
    assert severities(model("type=fp32 steps=30 wait=last")) == {"no-tensor-cores": "warning"}


def work_ns(run):
    return sum(kernel["gpu_ns"] for kernel in run.report["kernels"])


def test_the_bound_for_attention_holds_the_hosts_time_for_the_launches_that_go():
    run = model("attention=plain length=1024 width=64 vocabulary=64 slowness=20 steps=200")
    finding = found(run)["unfused-attention"]
    assert finding["saving_ns"] > 0.5 * finding["total_ns"]


def test_sizes_that_follow_the_data_get_no_single_size_to_pad():
    finding = found(model("attention=plain lengths=random length=2048 vocabulary=64 steps=60"))
    assert "multiple of 8" in finding["misaligned-matmul"]["advice"]


@pytest.mark.parametrize(
    "settings",
    [
        "type=fp64",
        "type=pedantic",
        "type=fp32 gelu_ns=100000000 steps=4",  # a small share
        "vocabulary=50257 gelu_ns=100000000 steps=4",
        "attention=plain length=32 steps=300",
        "length=1023",  # Its tokens lie along memory in no matrix.
    ],
)
def test_what_is_meant_or_slight_is_left_alone(settings):
    assert severities(model(settings)) == {}


def test_fp32_that_waits_for_memory_or_has_tf32_is_left_alone():
    assert severities(scenario("sgemm", 16384, 2, 16384, 0, 10)) == {}
    assert severities(scenario("sgemm", 4096, 4096, 4096, 3, 10)) == {}
    assert (
        "cublasSetMathMode"
        in found(scenario("sgemm", 4096, 4096, 4096, 0, 10))["no-tensor-cores"]["advice"]
    )


def test_tf32_that_the_environment_forbids_is_fp32_and_only_a_note():
    run = scenario("sgemm", 4096, 4096, 4096, 0, 10, NVIDIA_TF32_OVERRIDE=0)
    assert severities(run) == {"no-tensor-cores": "note"}
    assert "NVIDIA_TF32_OVERRIDE" in found(run)["no-tensor-cores"]["advice"]


def test_a_suppressed_function_leaves_the_others_to_be_judged(tmp_path):
    def judged(function):
        (tmp_path / "s.txt").write_text(f"no-tensor-cores:{function}")
        folder = model("type=fp32 attention=plain length=2048 vocabulary=4096").folder
        report = read_report("--suppressions", tmp_path / "s.txt", folder)
        assert not any("match" in hint for hint in report["coverage"]["hints"])
        return [f["site_count"] for f in report["findings"] if f["rule"] == "no-tensor-cores"]

    assert (judged("attend"), judged("step")) == ([3], [])


@pytest.mark.parametrize(
    ("kernels", "due"),
    [
        ((TO_NHWC, 200, "xmma_fprop_f16f16", 500, TO_NCHW, 200, "relu", 100), "warning"),
        ((TO_NHWC, 70, "xmma_fprop_f16f16", 500, "bn_fw_tr_1C11_kernel_NCHW", 430), "warning"),
        (("nchwToNhwcKernel<float, float>", 300, "xmma_fprop_tf32", 500, "relu", 100), "note"),
        ((TO_NHWC, 10, "xmma_fprop_f16f16", 900, "bn_fw_tr_1C11_kernel_NCHW", 400), None),
    ],
)
def test_conversions_of_the_layout_count_by_their_share(kernels, due):
    """The steps are made long, so that a host which wakes late takes little of them."""
    run = scenario(
        "convolutions", *(word if isinstance(word, str) else 8 * word for word in kernels)
    )
    assert severities(run).get("layout-conversion") == due
    assert not due or place(found(run)["layout-conversion"]["site"]) == at("conv", "busy_kernels.c")


@pytest.mark.parametrize(
    ("kernels", "due"),
    [
        (("xmma_fprop_f32f32_ffma", 900, "relu", 100), {"no-tensor-cores": "warning"}),
        (("xmma_fprop_f32f32_ffma", 900, "xmma_fprop_tf32f32", 100), {}),
        (("conv2d_grouped_direct_kernel_ffma", 900, "relu", 100), {}),
    ],
)
def test_convolutions_lack_tensor_cores_only_if_none_has_them(kernels, due):
    assert severities(scenario("convolutions", *kernels)) == due


@pytest.mark.parametrize(
    ("launch", "due", "words"),
    [
        ((16, 256, 32, 0, 2000), {"underfilled-grid": "note"}, "264 blocks"),
        ((65536, 32, 32, 0, 2000), {"low-occupancy": "warning"}, "128 or 256 threads"),
        ((65536, 256, 168, 0, 2000), {"low-occupancy": "note"}, "__launch_bounds__(256, 4)"),
        ((65536, 256, 32, 100 << 10, 2000), {"low-occupancy": "note"}, "50 KiB"),
        ((1 << 22, 256, 32, 0, 2400), {"oversized-grid": "note"}, "divided"),
        ((65536, 32, 32, 0, 100), {}, None),
        ((65536, 256, 64, 0, 2000), {}, None),
        ((264, 256, 128, 0, 2000), {}, None),
    ],
)
def test_a_heavy_kernel_is_judged_by_its_launch(launch, due, words):
    run = scenario("own", *launch)
    assert severities(run) == due
    for finding in found(run).values():
        assert place(finding["site"]) == at("own", "busy_kernels.c") and words in finding["advice"]
        assert finding["saving_is_upper_bound"] and finding["saving_ns"] <= 1.1 * finding["gpu_ns"]


def test_small_grids_that_run_side_by_side_fill_the_device_together():
    assert found(scenario("streams"))["underfilled-grid"]["saving_ns"] is None


def test_a_large_blocking_copy_needs_pinned_memory():
    finding = found(scenario("download", "pageable"))["pageable-async-copy"]
    assert place(finding["site"]) == at("download", "busy_kernels.c") and finding["saving_ns"]
    assert severities(scenario("download", "pinned")) == {}


def test_fp32_inside_a_graph_is_found_though_its_kernels_have_no_time():
    slow, fixed = model("type=fp32 graph=yes"), model("type=tf32 graph=yes")
    finding = found(slow)["no-tensor-cores"]
    assert "inside a graph take at least" in finding["message"]
    assert "captured at " in finding["evidence"] and f":{at('head')[1]}" in finding["evidence"]
    times = [run.report["graphs"][0]["gpu_ns"] for run in (slow, fixed)]
    assert finding["saving_ns"] >= 0.9 * (times[0] - times[1]) and finding["calls"] == 20
    assert "no-tensor-cores" not in found(fixed)


def test_diff_sees_a_finding_about_work_go():
    folders = model("type=fp32").folder, model().folder
    assert "fixed: no-tensor-cores" in cudaspy("diff", *folders).stdout
    fixed = json.loads(cudaspy("diff", "--format", "json", *folders).stdout)["fixed"]
    assert "no-tensor-cores" in [entry["rule"] for entry in fixed]
