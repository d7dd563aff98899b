"""The HTML report's picture of a PyTorch step. The page and a Perfetto trace are left in $OUT."""

import collections
import json
import os
import re
import sys
from pathlib import Path

from rig import BUNDLE, SCRATCH, cudaspy, execute, line_of, row

WORKLOADS = Path(__file__).with_name("workloads.py")
OUT = Path(os.environ.get("OUT", SCRATCH))


def slices_of(page, kind):
    """The time and the label of each, as report/render/html/page/picture_model.js reads them."""
    for track in page["pictures"][page["lead_process"]]["rows"]:
        flat = track["slices"] if track["kind"] == kind else []
        for at in range(0, len(flat), 6):
            _, length, empty, _, label, _ = flat[at : at + 6]
            yield length - empty, page["picture_labels"][label]


def check_page(html, gpu, line):
    page = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html, re.DOTALL)[1])
    picture = page["pictures"][page["lead_process"]]
    span_ns, mean_ns = picture["span_ns"], gpu["steps"]["mean_ns"]
    detail = f"{span_ns} ns against a mean of {mean_ns}; {[r['name'] for r in picture['rows']]}"
    row("picture step", abs(span_ns / mean_ns - 1) < 0.25, detail)

    idle = collections.Counter()
    for ns, (cause, _, place, _, finding, _) in slices_of(page, "idle"):
        idle[cause, Path(place).name, finding and page["findings"][finding - 1]["rule"]] += ns
    share, expected = idle.total() / span_ns, gpu["idle_ns"] / gpu["window_ns"]
    row("picture idle", abs(share - expected) < 0.1, f"{share:.1%} against {expected:.1%}")
    row("picture finding", idle["sync", line, "sync-in-loop"] > 0, idle.most_common(6))


def check_picture():
    folder = OUT / "picture.profiles"
    shim = {"LD_PRELOAD": str(BUNDLE / "lib/libcudaspy.so"), "CUDASPY_REPORT": "off"}
    script = os.path.relpath(WORKLOADS)
    execute([sys.executable, script, "torch_mistakes"], CUDASPY_OUTPUT=str(folder), **shim)
    for name, path in [("html", "picture.html"), ("perfetto", "picture.pftrace")]:
        cudaspy("report", "--format", name, "-o", OUT / path, folder)
    gpu = json.loads(cudaspy("report", "--format", "json", folder))["gpu"]
    line = f"{WORKLOADS.name}:{line_of(WORKLOADS, 'site: item')}"
    check_page((OUT / "picture.html").read_text(), gpu, line)
    trace = (OUT / "picture.pftrace").read_bytes()
    missing = [text for text in [line, "(estimated)", "step 30"] if text.encode() not in trace]
    row("picture trace", not missing, f"{len(trace)} bytes, missing {missing}")
