"""cudaspy.profile()."""

from __future__ import annotations

import warnings
from contextlib import closing
from types import TracebackType
from typing import Any

from ._peak import Peak
from ._reporter import Snapshot, analyse
from ._shim import KINDS
from ._sight import Sight


class profile:
    """Profiles a block, with the calls of all threads. Afterwards, `report` holds the result."""

    def __init__(self) -> None:
        self._start: Snapshot | None = None
        self._report: dict[str, Any] | None = None

    @property
    def report(self) -> dict[str, Any]:
        """The JSON report of the block alone."""
        if self._report is None:
            raise RuntimeError("a profile has a report only once its block has ended")
        return self._report

    def __enter__(self) -> profile:
        if self._start:
            raise RuntimeError("this profile is in use; make another for the inner block")
        self._report = None
        self._sight = Sight()
        self._start = Snapshot()
        self._peak = Peak(0)  # which has the shim keep the block's own
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        start, self._start = self._start, None
        assert start
        self._peak.end()
        with closing(start), closing(Snapshot()) as end:
            arguments = ("report", "--since", start.path, end.path)
            self._report = analyse(*arguments, snapshots=[start, end])
        if not kind and (reason := self._sight.blind_spot(KINDS)):
            warnings.warn(f"the profile may lack calls: {reason}", RuntimeWarning, stacklevel=2)
