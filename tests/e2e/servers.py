"""Starts programs that go on running while a test looks at them."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import SHIM, SIMULATED, build, environment


def server_program():
    return build("server.c", *SIMULATED)


@dataclasses.dataclass
class Server:
    process: subprocess.Popen
    folder: Path

    def hear(self):
        """Waits for the phase "say", and returns the pid that it printed."""
        return self.process.stdout.readline().strip()

    def tell(self):
        """Ends the phase "listen"."""
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    @property
    def pid(self):
        return str(self.process.pid)

    @property
    def profile(self):
        (path,) = self.folder.glob("*.cudaspy")
        return path


@pytest.fixture
def serve(tmp_path):
    """Takes the phases of server.c, or else a whole `command`."""
    started = []

    def start(*phases, command=None, **variables):
        folder = Path(tempfile.mkdtemp(prefix="with space ", dir=tmp_path))
        shim = {"LD_PRELOAD": SHIM, "CUDASPY_REPORT": "off", "CUDASPY_OUTPUT": folder}
        process = subprocess.Popen(
            command or [server_program(), *phases],
            env=environment(**{**shim, **variables}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return Server(process, folder)

    yield start
    for process in started:
        with process, contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def status_number(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))
