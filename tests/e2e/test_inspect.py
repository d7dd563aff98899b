"""`cudaspy inspect` on what nvcc builds."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import CUDASPY, ROOT, assert_refused, cudaspy, execute, tool
from inspecting import (
    KERNELS,
    compiled,
    finding_in,
    json_of,
    marks,
    summary,
    with_cuobjdump,
    with_lines,
)

pytestmark = pytest.mark.needs("toolkit", "cuobjdump")


@pytest.mark.parametrize("architecture", [80, 90, 120])
@pytest.mark.parametrize("source", ["slow.cu", "sound.cu", "borderline.cu"])
def test_the_findings_are_exactly_at_the_marked_lines(source, architecture):
    report = json_of("inspect", with_lines(source, architecture))
    assert summary(report["findings"]) == marks(source)
    assert report["coverage"]["inspected_kernels"] >= (KERNELS / source).read_text().count(
        "\n__global__"
    )


@pytest.mark.parametrize("architecture", [80, 90])
def test_only_the_slow_variants_of_the_demos_are_flagged(architecture):
    objects = [with_lines(source, architecture) for source in sorted(ROOT.glob("kernels/*.cu"))]
    report = json_of("inspect", *objects)

    def seen(finding):
        code = Path(finding["site"]["file"]).read_text().splitlines()[finding["site"]["line"] - 1]
        kernel = finding["kernel"]
        return kernel["name"].split("<")[0], kernel["instances"], code.split()[0]

    assert sorted(map(seen, report.problems)) == [
        ("aos_aligned", 2, "*place"),
        ("aos_by_field", 2, "points[i].temperature"),
        ("aos_by_struct", 2, "*place"),
        ("remainders", 2, "return"),
    ]
    assert finding_in(report, "fill<unsigned char, 1>")["rule"] == "narrow-store"
    assert {f["kernel"]["name"] for f in report["findings"] if f["rule"] == "variable-division"} < {
        "remainders<64, int>",
        "remainders<64, unsigned int>",
    }


def test_the_evidence():
    report = json_of("inspect", with_lines("slow.cu"))
    fields = finding_in(report, "every_field")
    assert fields["message"].endswith("write 24 bytes apart: 6 times the sectors needed")
    assert fields["evidence"].endswith("also at lines 12, 13, 14, 15, 16")
    assert "if its block is 16x16" in finding_in(report, "transpose")["evidence"]
    assert "128 bytes" in finding_in(report, "chosen_state")["evidence"]
    assert "64 registers on sm_90" in finding_in(report, "crowded")["evidence"]
    stack = finding_in(report, "through_a_header")["stack"]
    assert [(frame["function"], frame["origin"]) for frame in stack] == [
        ("__ldg", "cuda"),
        ("through_a_header", "user"),
    ]


def test_the_width_of_an_image_does_not_hide_the_size_of_its_struct():
    finding = finding_in(json_of("inspect", with_lines("borderline.cu")), "field_in_an_image")
    assert "write 24 bytes apart: 6 times" in finding["message"]


def test_a_copy_of_a_parameter_is_a_note_until_the_machine_code_has_it():
    ptx = compiled("borderline.cu", "-ptx", "-arch=sm_90", name="borderline.ptx")
    assert finding_in(json_of("inspect", ptx), "parameter_by_index")["severity"] == "note"


def test_a_stack_is_not_called_spills_where_the_ptx_is_for_a_newer_gpu():
    codes = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"]
    finding = finding_in(json_of("inspect", compiled("slow.cu", "-c", *codes)), "crowded")
    assert finding["severity"] == "warning" and "keeps" in finding["message"]


def test_every_kind_of_file_and_any_number_of_architectures_give_the_same(tmp_path):
    objects = [with_lines("slow.cu", architecture) for architecture in (80, 90)]
    subprocess.run(["ar", "rc", tmp_path / "lib.a", *objects], check=True)
    subprocess.run(["gcc", "-shared", "-s", "-o", tmp_path / "-lib.so", objects[1]], check=True)
    for files in [objects, [tmp_path / "lib.a"], ["--", "-lib.so"]]:
        assert summary(json_of("inspect", *files, cwd=tmp_path)["findings"]) == marks("slow.cu")


def test_ptx_alone_shows_all_but_spills_and_a_cubin_only_the_stack():
    ptx = json_of("inspect", compiled("slow.cu", "-ptx", "-lineinfo", name="slow.ptx"))
    assert len(set(marks("slow.cu")) - set(summary(ptx["findings"]))) == 1
    assert "spills are not seen" in ptx["coverage"]["blind_spots"][0]["reason"]
    cubin = json_of("inspect", compiled("slow.cu", "-cubin", "-arch=sm_90", name="slow.cubin"))
    assert {(f["rule"], f["site"]["function"]) for f in cubin.problems} == {
        ("local-memory", kernel) for kernel in ["own_histogram", "chosen_state", "crowded"]
    }
    assert "no PTX for 34 kernels" in cubin["coverage"]["blind_spots"][0]["reason"]


def test_without_lines_it_names_the_kernel_and_the_flag():
    report = json_of("inspect", compiled("slow.cu", "-c", "-rdc=true", "-arch=sm_90"))
    site = finding_in(report, "three_floats")["site"]
    assert (site["function"], site["line"]) == ("three_floats", None)
    assert "-lineinfo" in report["coverage"]["hints"][0]
    # Relocatable code does not know its stack yet.
    assert finding_in(report, "chosen_state")["severity"] == "warning"
    assert "spills are not seen" in report["coverage"]["blind_spots"][0]["reason"]


def test_after_device_linking_both_the_ptx_and_the_stack_are_seen():
    flags = ["-shared", "-rdc=true", "-Xcompiler=-fPIC", "-arch=sm_90", "-lineinfo"]
    report = json_of("inspect", compiled("slow.cu", *flags, "-Xnvlink=--kernels-used=*"))
    assert summary(report["findings"]) == marks("slow.cu")
    assert report["coverage"]["blind_spots"] == []


def test_the_gate(tmp_path):
    def status(file, *flags):
        return with_cuobjdump("inspect", *flags, file).returncode

    slow, sound = with_lines("slow.cu"), with_lines("sound.cu")
    assert [status(slow), status(slow, "--fail-on=error")] == [0, 0]
    assert [status(file, "--fail-on=warning") for file in (slow, sound, CUDASPY)] == [1, 0, 3]
    assert status(CUDASPY, "--allow-empty") == 0
    assert status(compiled("slow.cu", "-c", "-G"), "--fail-on=warning") == 3
    (tmp_path / "s").write_text("*:slow.cu\n")
    assert status(slow, "--suppressions", tmp_path / "s") == 0
    (tmp_path / "s").write_text("uncoalesced-access:one_field\n")
    report = json_of("inspect", "--fail-on=error", "--suppressions", tmp_path / "s", slow)
    assert summary(report["findings"]) == marks("slow.cu")[1:]


def test_a_baseline_survives_moved_lines_and_sees_what_is_new_or_fixed(tmp_path):
    assert with_cuobjdump("baseline", "-o", tmp_path / "b", with_lines("slow.cu")).returncode == 0
    gate = ["inspect", "--format=json", "--baseline", tmp_path / "b"]
    assert with_cuobjdump(*gate, with_lines("slow.cu", 80), with_lines("sound.cu")).returncode == 0
    text = (KERNELS / "slow.cu").read_text().replace("void one_field", "void newcomer")
    (tmp_path / "slow.cu").write_text("\n\n" + text)
    shutil.copy(KERNELS / "index.cuh", tmp_path)
    done = with_cuobjdump(*gate, with_lines(tmp_path / "slow.cu"))
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [f["site"]["function"] for f in report["findings"] if f["fails_gate"]] == ["newcomer"]
    assert [entry["function"] for entry in report["gate"]["fixed"]] == ["one_field"]


def test_every_ci_format_has_the_line():
    def rendered(name):
        return with_cuobjdump("inspect", "--all", "--format", name, with_lines("slow.cu")).stdout

    expected = [line for _, line, _, _ in marks("slow.cu")]
    results = json.loads(rendered("sarif"))["runs"][0]["results"]
    regions = [result["locations"][0]["physicalLocation"]["region"] for result in results]
    assert sorted(region["startLine"] for region in regions) == expected
    cases = ElementTree.fromstring(rendered("junit")).findall(".//testcase[@line]")
    assert sorted(int(case.get("line")) for case in cases) == expected
    assert f"::warning file=tests/kernels/slow.cu,line={expected[0]}," in rendered("github")
    for name in ["text", "markdown"]:
        assert f"{expected[0]} | all[i].age = 0;" in rendered(name)


def test_a_damaged_binary_is_refused(tmp_path):
    whole = with_lines("slow.cu").read_bytes()
    (tmp_path / "cut.o").write_bytes(whole[: len(whole) // 2])
    assert_refused(with_cuobjdump("inspect", tmp_path / "cut.o"), "cut.o", "cut short")
    members = [with_lines("sound.cu"), with_lines("slow.cu")]
    subprocess.run(["ar", "qc", tmp_path / "cut.a", *members], check=True)
    (tmp_path / "cut.a").write_bytes((tmp_path / "cut.a").read_bytes()[: -len(whole) // 2])
    assert_refused(with_cuobjdump("inspect", tmp_path / "cut.a"), "cut.a", "cut short")
    start = whole.index(b"\x50\xed\x55\xba")
    end = start + int.from_bytes(whole[start + 8 : start + 16], "little")
    (tmp_path / "bad.o").write_bytes(whole[: end - 3000] + b"\xff" * 2000 + whole[end - 1000 :])
    assert_refused(with_cuobjdump("inspect", tmp_path / "bad.o"), "bad.o", "damaged")


def test_cuobjdump_is_found_in_a_toolkit_or_a_wheel_or_else_asked_for(tmp_path):
    bare = {"PATH": "/nowhere", "CUDA_HOME": "", "CUDA_PATH": "", "VIRTUAL_ENV": ""}
    slow, found = with_lines("slow.cu"), tool("cuobjdump")
    assert cudaspy("inspect", slow, **{**bare, "CUDA_HOME": found}).returncode == 0
    wheel = tmp_path / "lib/python3.12/site-packages/nvidia/cu13"
    wheel.mkdir(parents=True)
    (wheel / "bin").symlink_to(found / "bin")
    (tmp_path / "bin").mkdir()
    assert execute(shutil.copy(CUDASPY, tmp_path / "bin"), "inspect", slow, **bare).returncode == 0
    if not Path("/usr/local/cuda/bin/cuobjdump").exists():
        assert_refused(
            cudaspy("inspect", slow, **bare), "cuobjdump", "pip install nvidia-cuda-cuobjdump"
        )
