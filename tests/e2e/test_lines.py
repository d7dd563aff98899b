"""Files, lines and loops, however the program was built."""

import os
import shutil
import socket
import sys

import pytest
from harness import (
    HOSTS,
    SIMULATED,
    build,
    compile_to,
    cudaspy,
    execute,
    marked,
    place,
    plugin,
    preload,
)
from projects import SCRIPT, python, write

LOOPS = ["for", "while", "do", "endless", "nested", "after-inner", "switch", "tail"]
COMPILERS = ["gcc", pytest.param("clang", marks=pytest.mark.needs("clang"))]
LEVELS = ["-O0", "-O2", pytest.param("-O3", marks=pytest.mark.slow)]


def at(mark):
    return marked("loops.c", mark)


@pytest.mark.parametrize("loop", [*LOOPS, "unrolled"])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_site_and_loop(compiler, level, loop):
    finding = preload(build("loops.c", *SIMULATED, level, compiler=compiler), loop).report.finding
    assert place(finding["site"]) == at("site: tail" if loop == "tail" else "site: inlined")
    assert place(finding["loop"]) == at(f"loop: {loop}")
    assert finding["calls"] == (400 if loop == "nested" else 20)
    assert finding["recursion"] is None


@pytest.mark.parametrize("loop", [loop for loop in LOOPS if loop != "endless"])
@pytest.mark.parametrize("level", LEVELS)
def test_loop_without_the_source_at_hand(level, loop):
    program = build("loops.c", *SIMULATED, level, f"-fdebug-prefix-map={HOSTS}=/elsewhere")
    found = preload(program, loop).report.finding["loop"]
    assert found["file"] == "/elsewhere/loops.c"
    assert place(found) == at("end: do" if loop == "do" else f"loop: {loop}")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_recursion(level):
    run = preload(build("loops.c", *SIMULATED, level), "recursion", CUDASPY_REPORT="text")
    finding = run.report.finding
    assert (finding["calls"], finding["recursion"]["function"]) == (63, "descend")
    assert finding["loop"] is None and "repeated by recursion" in run.stderr


def test_inlined_frames_are_restored():
    stack = preload(build("loops.c", *SIMULATED), "while").report.finding["stack"]
    functions = [frame["function"] for frame in stack]
    assert functions[:4] == ["inlined_query", "helper", "helper_with_own_loop", "while_loop"]
    assert "main" in functions


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gsplit-dwarf", "-gz", "-g1"])
def test_forms_of_debug_information(flag):
    finding = preload(build("loops.c", *SIMULATED, flag), "for").report.finding
    assert (place(finding["site"]), place(finding["loop"])) == (
        at("site: inlined"),
        at("loop: for"),
    )


def test_separate_debug_file(tmp_path):
    app = shutil.copy(build("loops.c", *SIMULATED), tmp_path / "app")
    execute("objcopy", "--only-keep-debug", app, "app.debug", cwd=tmp_path)
    execute("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", app, cwd=tmp_path)
    assert place(preload(app, "for").report.finding["site"]) == at("site: inlined")


def test_without_debug_information_there_is_a_hint_and_no_network():
    run = preload(build("loops.c", *SIMULATED, "-g0"), "for")
    site = run.report.finding["site"]
    assert (site["function"], site["file"], site["line"]) == ("for_loop", None, None)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        text = cudaspy("report", run.folder, DEBUGINFOD_URLS=address, DEBUGINFOD_TIMEOUT=1).stdout
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "for_loop() in loops" in text and "build it with -g" in text


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_changed_binary_gets_a_warning_and_no_line(tmp_path, build_id):
    app, flags = tmp_path / "app", [*SIMULATED, f"-Wl,--build-id={build_id}"]
    run = preload(compile_to(app, "loops.c", *flags), "for")
    assert "loops.c:" in cudaspy("report", run.folder).stdout
    compile_to(app, "loops.c", *flags, "-O0")
    assert "has changed since the run" in " ".join(cudaspy("report", run.folder).stdout.split())
    site = run.report.finding["site"]
    assert (site["function"], site["line"], site["module"]) == (None, None, str(app))
    app.unlink()
    assert "gone missing" in cudaspy("report", "--format", "json", run.folder).stderr


def test_source_is_quoted_only_while_it_matches_the_binary(tmp_path):
    source = shutil.copy(HOSTS / "loops.c", tmp_path)
    run = preload(compile_to(tmp_path / "app", source, *SIMULATED), "for")
    assert "| for (int i = 0; i < rounds; i++)" in cudaspy("report", run.folder).stdout
    os.utime(source, (0, os.stat(tmp_path / "app").st_mtime + 1))
    assert " | " not in cudaspy("report", run.folder).stdout


def said(run):
    return " ".join(cudaspy("report", "--all", run.folder).stdout.split())


def test_python_source_that_was_edited_during_the_run_is_not_quoted(tmp_path):
    script = write(tmp_path / "a.py", SCRIPT)
    assert "| for i in range(20)" in said(python(script))
    edit = "import time; time.sleep(0.05); open(__file__, 'a').write('#'); time.sleep(0.05)\n"
    text = said(python(write(script, SCRIPT + edit)))
    assert "| for" not in text and "a.py has changed since the program started" in text


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_python_source_with_other_line_ends(tmp_path, newline):
    script = tmp_path / "a.py"
    script.write_bytes(SCRIPT.replace("\n", newline).encode("utf-8-sig"))
    assert python(script).report.finding["loop"]["line"] == 4


@pytest.mark.parametrize(
    ("flag", "damage", "reason"),
    [
        ("-gsplit-dwarf", "rm *.dwo", "loops.dwo is missing"),
        ("-gsplit-dwarf", "rm *.dwo; touch app.dwp", "it is packed in app.dwp"),
        (
            "-g",
            "objcopy --only-keep-debug app d; objcopy -g --add-gnu-debuglink=d app; rm d",
            "read: d is missing",
        ),
    ],
)
def test_unreadable_debug_information_is_not_called_absent(tmp_path, flag, damage, reason):
    app = compile_to(tmp_path / "app", "loops.c", *SIMULATED, flag)
    assert "debug information" not in said(preload(app, "for"))
    assert execute("sh", "-ec", damage, cwd=tmp_path).returncode == 0
    text = said(preload(app, "for"))
    assert reason in text and "no debug information" not in text


@pytest.mark.needs("binutils with zstd")
def test_zstd_sections_are_read_or_named():
    run = preload(build("loops.c", *SIMULATED, "-Wl,--compress-debug-sections=zstd"), "for")
    assert run.report.finding["site"]["line"] or "it is compressed with zstd" in said(run)


def test_many_missing_files_are_one_warning(tmp_path):
    libraries = [
        shutil.copy(plugin("callback.c", *SIMULATED), tmp_path / f"{n}.so") for n in "abcd"
    ]
    script = "import ctypes, sys\nfor path in sys.argv[1:]: ctypes.CDLL(path).native_query()"
    run = preload(sys.executable, "-c", script, *libraries)
    for library in libraries:
        library.unlink()
    (warning,) = run.report["coverage"]["warnings"]
    assert (
        warning.startswith("4 files have changed or gone") and "a.so, b.so, c.so, d.so" in warning
    )
