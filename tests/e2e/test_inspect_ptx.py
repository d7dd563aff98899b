"""The reader of PTX, on text that is written by hand. It needs no toolkit."""

import json

import pytest
from harness import ROOT, assert_refused, cudaspy

SAMPLE = ROOT / "tests/samples/kernels.ptx"
HEAD = ".version 8.0\n.target sm_80\n"


def report_of(path):
    done = cudaspy("inspect", "--format", "json", path)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lines_and_inlined_functions_are_read(tmp_path, line_end):
    (tmp_path / "k.ptx").write_text(SAMPLE.read_text(), newline=line_end)
    stacks = {
        f["rule"]: [(frame["function"], frame["file"], frame["line"]) for frame in f["stack"]]
        for f in report_of(tmp_path / "k.ptx")["findings"]
    }
    assert stacks == {
        "uncoalesced-access": [("put", "/src/café <b>.cuh", 7), ("fields", "/src/fields.cu", 12)],
        "accidental-double": [("halve", "/src/fields.cu", 4)],
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "does not begin with .version"),
        (HEAD + ".entry k() {\nret;\n", "k.ptx:4: damaged PTX: it ends within a function"),
        (HEAD + ".entry k(", "ends within a function"),
        (HEAD + ".entry k() {\n7;\n}", "k.ptx:4: damaged PTX: an instruction was expected"),
        (HEAD + "\0", "not text"),
        (HEAD + "x" * 1_000_000, "a line is too long"),
    ],
    ids=range(6),
)
def test_damaged_text_is_refused(tmp_path, text, words):
    (tmp_path / "k.ptx").write_text(text)
    assert_refused(cudaspy("inspect", tmp_path / "k.ptx"), words)


def test_wrong_usage_is_refused(tmp_path):
    assert_refused(cudaspy("inspect"), "needs an executable")
    assert_refused(cudaspy("inspect", tmp_path / "absent"), "absent", "No such file")
    assert_refused(cudaspy("inspect", tmp_path), "not a regular file")
    assert_refused(cudaspy("inspect", ROOT / "README.md"), "not an executable")
    for name in ["folded", "html", "perfetto", "pprof"]:
        assert_refused(cudaspy("inspect", "--format", name, SAMPLE), f"no format '{name}'")


def test_an_enormous_function_is_a_blind_spot_and_the_rest_is_read(tmp_path):
    table = ".global .b8 long[500000] = {" + "1, " * 499_999 + "1};\n"
    giant = ".entry giant() {\n" + "add.s32 %r1, %r1, 1;\n" * 700_000 + "}\n"
    (tmp_path / "k.ptx").write_text(HEAD + table + giant + SAMPLE.read_text())
    report = report_of(tmp_path / "k.ptx")
    assert len(report["findings"]) == 2
    assert "1 kernel too large to inspect" in str(report["coverage"]["blind_spots"])
