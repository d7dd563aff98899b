"""The lines and states that samples of the host find, and what they cost."""

import concurrent.futures
import json
import sys
from pathlib import Path

from rig import guarded, is_at, profile, row
from time_checks import LOCK

STARVING = Path(__file__).with_name("starving.py")
RULES = {
    "garbage": "gc-pause",
    "gil": "gil-contention",
    "log": "blocking-io",
    "loader": "gpu-starved",
    "short_gaps": "gpu-starved",
}


def check_rule(name):
    findings = profile(sys.executable, STARVING, name, **LOCK).report["findings"]
    mark = f"# {name}: {RULES[name]}"
    row(
        name,
        any(f["rule"] == RULES[name] and is_at(f["site"], STARVING, mark) for f in findings[:2]),
        [(f["rule"], (f["user_site"] or {}).get("line")) for f in findings],
    )


def check_jax():
    gpu = profile(sys.executable, STARVING, "jax_uploads", **LOCK).report["gpu"]
    unplaced = sum(line["ns"] for line in gpu["busy"] if not line["user_site"]) / gpu["busy_ns"]
    waits = [
        line["cause"]
        for line in gpu["idle"]
        if is_at(line["site"], STARVING, "# jax_uploads: waits")
    ]
    uploads = [
        line["user_site"] for line in gpu["busy"] if line["kernel"] == "copies to the device"
    ]
    row(
        "JAX",
        unplaced < 0.05
        and waits[:1] == ["sync"]
        and is_at(uploads[0], STARVING, "# jax_uploads: gives work"),
        f"{unplaced:.0%} of the busy time has no line; "
        + str([(i["cause"], i["state"], (i["user_site"] or {}).get("line")) for i in gpu["idle"]]),
    )


def check_samples():
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for name in RULES:
            pool.submit(guarded, check_rule, name)
        pool.submit(guarded, check_jax)


def check_sample_cost():
    run = profile(sys.executable, STARVING.with_name("sampled_generation.py"), "30")
    cost = json.loads(run.output)
    low, high = cost["interval"]
    row(
        "sampled generation",
        cost["ratio"] <= 1.005,
        f"{cost['ratio']:.4f}x ({low:.4f} to {high:.4f})",
    )
    detail = f"{cost['busy']:.2%} of a core, and {cost['idle']:.3%} when idle"
    row("the watcher", cost["busy"] <= 0.02 and cost["idle"] <= 0.003, detail)
