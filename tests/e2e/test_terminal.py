"""Text fits the terminal that it is in, and loses no word to that."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios

import pytest
from harness import CUDASPY, SHIM, SIMULATED, build, cudaspy, environment, preload, wait_until


def lines_in_terminal(columns, *arguments):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))
    files = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    drawn = b""
    with subprocess.Popen([CUDASPY, *arguments], env=environment(TERM="xterm"), **files):
        os.close(terminal)
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                drawn += more
    os.close(screen)
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", drawn.decode()).splitlines()


@pytest.fixture(scope="module")
def folder():
    folder = preload(build("everything.c", *SIMULATED), "200").folder
    for rank, scenario in enumerate(["twice_per_tree", "scalar_per_parameter"]):
        preload(build("wasteful.c", *SIMULATED), scenario, CUDASPY_OUTPUT=folder, RANK=rank)
    return folder


@pytest.mark.parametrize("columns", [40, 60, 80, 99, 132])
def test_every_command_fits(folder, columns):
    for command in [
        ["report", folder],
        ["check", "--all", "--limit=work:sync=0", folder],
        ["diff", *sorted(folder.glob("*.cudaspy"))[:2]],
        ["explain"],
        ["explain", "sync-in-loop"],
        ["--help"],
        ["run", "--help"],
    ]:
        lines = lines_in_terminal(columns, *command)
        assert len(lines) > 5 and [line for line in lines if len(line) > columns] == []


def test_a_finding_loses_nothing_in_a_narrow_terminal(folder):
    narrow = "".join("".join(lines_in_terminal(60, "report", "--all", folder)).split())
    wide = cudaspy("report", "--all", folder).stdout.splitlines()
    sentences = [line for line in wide if re.match(r"error\[|warning\[|  fix: |  repeated", line)]
    assert sentences and all("".join(line.split()) in narrow for line in sentences)


@pytest.mark.parametrize("columns", [50, 80])
def test_top_fits_and_keeps_its_last_table(tmp_path, columns):
    host = shutil.copy(build("everything.c", *SIMULATED), tmp_path / ("a_long_name_" * 4))
    variables = environment(LD_PRELOAD=SHIM, CUDASPY_OUTPUT=tmp_path)
    with subprocess.Popen([host, str(10**12)], env=variables) as process:
        try:
            wait_until(lambda: any(p.stat().st_size > 1 << 20 for p in tmp_path.glob("*.cudaspy")))
            lines = lines_in_terminal(
                columns, "top", "--count=1", "--interval=9s", str(process.pid)
            )
        finally:
            process.kill()
    assert [line for line in lines if len(line) > columns and ".cudaspy" not in line] == []
    assert any("GPU work" in line for line in lines)


def test_a_rate_is_never_cut_short():
    folder = preload(build("model.c", *SIMULATED), "type=tf32", "attention=plain").folder
    lines = [line for width in range(80, 92) for line in lines_in_terminal(width, "report", folder)]
    rates = [line for line in lines if "tf32 matmul" in line]
    assert rates and all(line.endswith("/s") for line in rates)
