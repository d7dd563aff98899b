"""%%cudaspy, which shows the report of one cell in IPython or a notebook."""

from __future__ import annotations

import ast
import html
import json
import linecache
import re
import sys
import tempfile
from contextlib import closing
from typing import Any

from ._peak import Peak
from ._reporter import Snapshot, path_of, render
from ._shim import KINDS
from ._sight import Sight

# The page runs its own scripts, and is kept from the notebook's.
_FRAME = (
    '<iframe title="cudaspy report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
)
_CELL_FILE = re.compile(r"<ipython-input-.*>|.*/ipykernel_\d+/\d+\.py")


def load_ipython_extension(shell: Any) -> None:
    """For %load_ext cudaspy."""

    def cudaspy(line: str, cell: str) -> Any:
        """Runs the cell, and shows what it did with the GPU. With --all, it shows everything."""
        __tracebackhide__ = True
        if line.strip() not in ("", "--all"):
            usage_error = sys.modules["IPython.core.error"].UsageError
            raise usage_error("%%cudaspy takes only --all; the code begins on the next line")
        statements, result = _compile(shell, cell)
        sight = Sight()
        with closing(Snapshot()) as start:
            peak = Peak(0)
            try:
                exec(statements, shell.user_global_ns, shell.user_ns)
                return result and eval(result, shell.user_global_ns, shell.user_ns)
            finally:  # A cell that fails or is interrupted needs its report most.
                peak.end()
                _show(shell, start, line.split())
                if reason := sight.blind_spot(KINDS):
                    print(f"cudaspy: the report may lack calls: {reason}", file=sys.stderr)

    shell.register_magic_function(cudaspy, "cell")


def _compile(shell: Any, cell: str) -> tuple[Any, Any]:
    """Its statements, and its last expression or None. The magic's own line keeps its number."""
    text = f"#%%cudaspy\n{cell}"
    code = shell.transform_cell(text)
    count = getattr(shell.displayhook, "prompt_count", shell.execution_count)
    name = shell.compile.cache(code, count, raw_code=text)
    tree = shell.transform_ast(shell.compile.ast_parse(code, name))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    result = last and shell.compile(ast.Expression(last.value), name, "eval")
    return shell.compile(tree, name, "exec"), result


def _cells(shell: Any) -> dict[str, dict[str, str]]:
    """Earlier cells hold the functions that this one calls."""
    cells = {}
    for file in filter(_CELL_FILE.fullmatch, list(linecache.cache)):
        _, label = shell.compile.format_code_name(file) or (None, file)
        cells[file] = {"name": label, "text": "".join(linecache.getlines(file))}
    return cells


def _show(shell: Any, start: Snapshot, flags: list[str]) -> None:
    with closing(Snapshot()) as end, tempfile.TemporaryFile() as cells:
        cells.write(json.dumps(_cells(shell), ensure_ascii=False).encode(errors="replace"))
        cells.flush()
        arguments = ["report", *flags, "--cells", path_of(cells), "--since", start.path, end.path]
        files = [cells, start.file, end.file]
        text = render("text", *arguments, files=files)
        if "text/html" not in shell.display_formatter.active_types:
            print(text, end="")
            return
        page = _FRAME.format(html.escape(render("html", *arguments, files=files)))
        shell.display_pub.publish({"text/plain": text, "text/html": page})
