"""The text of LimitExceeded."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from ._reporter import Snapshot, analyse

_MOST_HOLDERS = 8


def describe_breach(region: str, most: dict[str, int], counts: dict[str, int]) -> str:
    """`region` has had one entry, in which `counts` were over their limits."""
    lines = []
    with closing(Snapshot()) as snapshot:
        for kind, count in counts.items():
            lines.append(f"{_calls(count)} of the kind {kind}, but the limit is {most[kind]}:")
            flag = f"--limit={region}:{kind}={most[kind]}"
            report = analyse("check", flag, snapshot.path, snapshots=[snapshot])
            lines += _places(report["findings"], count)
    return "\n".join(lines)


def describe_peak(peak_bytes: int, most: int) -> str:
    with closing(Snapshot()) as snapshot:
        memory = analyse("report", snapshot.path, snapshots=[snapshot])["memory"]
    moments = [device["at_limit"] for device in memory["devices"] if device["at_limit"]]
    unknown: dict[str, Any] = {"bytes": 0, "holders": []}
    moment = max(moments, key=lambda moment: moment["bytes"]) if moments else unknown
    lines = [f"{peak_bytes:,} bytes of memory at the peak, but the limit is {most:,}:"]
    if moments and moment["bytes"] != peak_bytes:
        lines.append(f"  (these are the holders at a moment with {moment['bytes']:,} bytes)")
    for holder in moment["holders"][:_MOST_HOLDERS]:
        place = _place(holder["user_site"] or holder["site"])
        lines.append(f"  {place}: {holder['bytes']:,} bytes")
    rest = sum(holder["bytes"] for holder in moment["holders"][_MOST_HOLDERS:])
    return "\n".join(lines + [f"  other lines: {rest:,} bytes"] * (rest > 0))


def _calls(count: int) -> str:
    return f"{count} call{'s' * (count != 1)}"


def _places(findings: list[dict[str, Any]], count: int) -> list[str]:
    """Each finding is one line of source."""
    breaches = [finding for finding in findings if finding["rule"] == "limit-exceeded"]
    lines = []
    for finding in breaches:
        site = finding["site"]
        frame = site if site and site["origin"] == "user" else finding["user_site"] or site
        node = f" [{finding['backward_node']}]" if finding["backward_node"] else ""
        lines.append(f"  {_place(frame)}{node}: {_calls(finding['calls'])} to {finding['api']}")
        if frame and frame["language"] != "python":
            lines += [f"    called from {_place(caller)}" for caller in _callers(finding)]
    rest = count - sum(finding["calls"] for finding in breaches)
    return lines + [f"  at lines that were not recorded: {_calls(rest)}"] * (rest > 0)


def _callers(finding: dict[str, Any]) -> list[dict[str, Any]]:
    """For a native line: where its stacks part, or else the user's Python line above it."""
    python = [f for f in finding["stack"] if (f["language"], f["origin"]) == ("python", "user")]
    return [caller["frame"] for caller in finding["callers"]] or python[:1]


def _place(frame: dict[str, Any] | None) -> str:
    if not frame:
        return "an unknown place"
    where = f"{frame['file']}:{frame['line']}" if frame["line"] else frame["module"]
    return f"{where} in {frame['function']}" if frame["function"] else str(where)
