"""The most memory that a device holds while a block runs."""

from __future__ import annotations

import threading

from ._shim import shim

PEAK = "peak_bytes"

_NO_LIMIT = 2**64 - 1
_lock = threading.RLock()
_open: list[Peak] = []


class Peak:
    """The shim keeps one high-water mark, which is handed to all open blocks whenever one begins
    or ends."""

    def __init__(self, limit: int) -> None:
        self.limit, self.bytes = min(limit, _NO_LIMIT), 0
        with _lock:
            _hand_out(_open + [self])
            _open.append(self)

    def end(self) -> int:
        with _lock:
            _hand_out([peak for peak in _open if peak is not self])
            _open.remove(self)
        return self.bytes


def _hand_out(following: list[Peak]) -> None:
    most = shim.cudaspy_watch_memory(min((peak.limit for peak in following), default=_NO_LIMIT))
    for peak in _open:
        peak.bytes = max(peak.bytes, most)
