"""Says whether the shim saw all calls of a block."""

from __future__ import annotations

import os
from collections.abc import Collection

from ._peak import PEAK
from ._shim import KINDS, shim


class Sight:
    """Made at the start of a block."""

    def __init__(self) -> None:
        self._dropped_calls = shim.cudaspy_dropped_calls()

    def blind_spot(self, kinds: Collection[str]) -> str | None:
        """Why calls of these kinds may have gone unseen since then, and what to do about it."""
        calls = {"alloc" if kind == PEAK else kind for kind in kinds}
        reason = shim.cudaspy_blind_spot(sum(1 << KINDS.index(kind) for kind in calls))
        if not reason and PEAK in kinds:
            reason = shim.cudaspy_memory_blind_spot()
        if reason:
            return os.fsdecode(reason)
        if shim.cudaspy_dropped_calls() > self._dropped_calls:
            return "some were dropped, since a signal handler made them or memory was short"
        return None
