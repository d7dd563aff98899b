"""%%cudaspy, in a real kernel, a real terminal session and a real browser."""

import re
import sys

import nbformat
import pytest
from harness import BUILD, environment, execute
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from tensors import packages

pytestmark = pytest.mark.needs("ipykernel", "chromium", "playwright")

SEARCH = f"{BUILD / 'python'}:{packages()}"
CELLS = [
    "import torch\nweights = torch.Tensor(8 << 20)\ntorch.Tensor(90 << 20); None",
    "%load_ext cudaspy",
    "def step():\n    return torch.Tensor(1 << 20)  # <b>bold</b> é",
    "%%cudaspy\nkept = []\nfor _ in range(40):\n    kept.append(step())\nlen(kept)",
    "%%cudaspy\nkept.clear()\ntorch.variable('allocator_most_reserved').value = 0\n"
    "torch.Tensor(5 << 20)",
    "%%cudaspy --all\nfor _ in range(3):\n    step()",
    "%%cudaspy\nanswer = 42",
    "%%cudaspy --wrong\nanswer = 0",
    "answer",
]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    variables = environment(PYTHONPATH=SEARCH, IPYTHONDIR=folder, PYTHONDONTWRITEBYTECODE=1)
    NotebookClient(notebook, kernel_name="python3", allow_errors=True).execute(env=variables)
    return notebook


def report_of(notebook, number):
    (shown,) = [o for o in notebook.cells[number - 1].outputs if o.output_type == "display_data"]
    return " ".join(shown.data["text/plain"].split())


def test_a_cell_gets_its_report_with_the_lines_of_cells_and_keeps_its_value(notebook):
    text = report_of(notebook, 4)
    assert "40 steps" in text and "(In[4]:3)" in text
    assert re.search(r"memory-growth.* In\[3\]:2 in step\(\) 2 \| return torch.Tensor", text)
    assert notebook.cells[3].outputs[-1].data["text/plain"] == "40"


def test_a_cell_that_fails_gets_its_report_and_its_error(notebook):
    assert "out-of-memory" in report_of(notebook, 5) and "In[5]:4" in report_of(notebook, 5)
    assert notebook.cells[4].outputs[-1].ename == "MemoryError"


def test_a_later_cell_has_its_own_peak_and_none_of_the_earlier_findings(notebook):
    text = report_of(notebook, 6)
    assert "Memory peaked at 9 MiB," in text and "no room" not in text and "growth" not in text


def test_a_cell_without_cuda_runs_and_a_wrong_flag_does_not(notebook):
    assert "no CUDA call" in report_of(notebook, 7)
    assert "takes only --all" in notebook.cells[7].outputs[0].text
    assert notebook.cells[8].outputs[0].data["text/plain"] == "42"


def test_the_page_works_inside_the_notebook(notebook, browser):
    page = browser.new_context(offline=True).new_page()
    page.set_content(HTMLExporter(template_name="basic").from_notebook_node(notebook)[0])
    findings = page.frame_locator("iframe").first.locator("#findings")
    findings.get_by_text("memory grows by 1 MiB a step").wait_for()
    assert "# <b>bold</b> é" in findings.text_content()


def test_a_terminal_gets_text(tmp_path):
    code = "\n".join(f"get_ipython().run_cell({c!r}, store_history=True)" for c in CELLS[:4])
    command = [sys.executable, "-B", "-m", "IPython", "--colors=nocolor", "-c", code]
    done = execute(*command, PYTHONPATH=SEARCH, IPYTHONDIR=tmp_path)
    assert re.search(r"In\[\d\]:2 in step\(\)\n +2 \| return", done.stdout), done
    assert "<iframe" not in done.stdout
