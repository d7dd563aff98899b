"""cudaspy.limit()."""

from __future__ import annotations

import itertools
import string
from types import TracebackType

from ._block import Block
from ._breach import describe_breach, describe_peak
from ._entry import Entry
from ._errors import BlindSpot, LimitExceeded
from ._peak import PEAK, Peak
from ._shim import KINDS, Counts, shim
from ._sight import Sight

# The shim has less room for names with digits, and a program's NVTX ranges may have used it up.
_breach_names = map("".join, itertools.product(["cudaspy.limit."], *[string.ascii_lowercase] * 8))


def limit(**most: int) -> Block:
    """Allows a block or a function at most this many calls of each kind.

    The kinds are launch, sync, copy, alloc, query and compile. With peak_bytes, no device may hold
    more memory than that meanwhile. At its end, the block raises LimitExceeded if it went over a
    limit, and BlindSpot if something may have gone unseen.
    """
    if not most:
        raise TypeError("a limit needs a kind of call and a number, as in limit(sync=0)")
    for kind, number in most.items():
        if kind not in KINDS and kind != PEAK:
            raise TypeError(
                f"{kind!r} is not a kind of call; the kinds are {', '.join(KINDS)}, "
                f"and {PEAK} limits memory"
            )
        if not isinstance(number, int) or isinstance(number, bool):
            raise TypeError(f"the limit for {kind} must be a whole number, not {number!r}")
        if number < 0:
            raise ValueError(f"the limit for {kind} must not be negative, but is {number}")
    return Block(lambda: _Entry(most))


class _Entry:
    def __init__(self, most: dict[str, int]) -> None:
        self._most = most

    def __enter__(self) -> None:
        self._sight = Sight()
        self._entry = Entry()
        if not self._entry.handle:
            raise BlindSpot("the limit cannot count, since too many limits and regions are open")
        self._peak = Peak(self._most[PEAK]) if PEAK in self._most else None

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        __tracebackhide__ = True
        peak_bytes = self._peak.end() if self._peak else 0
        excess = {} if kind else self._excess()
        name = next(_breach_names) if excess else None
        self._entry.end(name.encode() if name else None)
        if name and self._entry.has_other_tasks_calls:
            raise BlindSpot(
                "the limit was exceeded, but this event loop does not let its calls be told from "
                "those of another task's limit or region; use asyncio's own loop"
            )
        breaches = [describe_breach(name, self._most, excess)] if name else []
        if not kind and peak_bytes > self._most.get(PEAK, peak_bytes):
            breaches.append(describe_peak(peak_bytes, self._most[PEAK]))
        if breaches:
            raise LimitExceeded("\n".join(breaches))
        if not kind and (reason := self._sight.blind_spot(self._most)):
            raise BlindSpot(f"the limit may have missed calls: {reason}")
        if not kind and not shim.cudaspy_has_cuda():
            raise BlindSpot(
                "the limit has judged nothing, since this process has made no CUDA call; "
                "did it fall back to the CPU?"
            )

    def _excess(self) -> dict[str, int]:
        """The counts that are over their limits."""
        counts = Counts()
        shim.cudaspy_region_counts(self._entry.handle, counts)
        return {kind: n for kind, n in zip(KINDS, counts) if n > self._most.get(kind, n)}
