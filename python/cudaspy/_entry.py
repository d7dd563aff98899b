"""An entry of a limit or a region, and which asyncio tasks it takes the calls of."""

from __future__ import annotations

import contextvars
import sys
import threading
from typing import Any

from ._shim import shim

_own: contextvars.ContextVar[tuple[Entry, ...]] = contextvars.ContextVar("cudaspy", default=())


class _Thread(threading.local):
    def __init__(self) -> None:
        self.of_tasks: list[Entry] = []


_thread = _Thread()


def current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    try:
        return asyncio and asyncio.current_task()
    except RuntimeError:  # No loop is running.
        return None


class Entry:
    """Tasks are kept apart as threads are: while one runs that is in entries of its own, those of
    the others are set aside."""

    def __init__(self) -> None:
        self.handle: int | None = shim.cudaspy_region_begin()
        self.has_other_tasks_calls = self._is_aside = False
        self._neighbours: list[Entry] = []
        task = current_task()
        if not task or not self.handle:
            return
        self._neighbours = _thread.of_tasks
        own = _open_among(_own.get())
        self._is_followed = isinstance(task.get_loop(), sys.modules["asyncio"].BaseEventLoop)
        if self._is_followed:
            _turns.follow()
        else:  # Such a loop, as uvloop is, does not say when it switches tasks.
            for other in set(self._neighbours) - set(own):
                other.has_other_tasks_calls = self.has_other_tasks_calls = True
        self._neighbours.append(self)
        _own.set((*own, self))
        _give_turn(_own.get())

    def set_aside(self, is_aside: bool) -> None:
        if self._is_followed and is_aside != self._is_aside:
            self._is_aside = is_aside
            shim.cudaspy_region_set_aside(self.handle, is_aside)

    def end(self, name: bytes | None) -> None:
        shim.cudaspy_region_end(self.handle, name)
        if self in self._neighbours:
            self._neighbours.remove(self)
            _give_turn(_own.get())
            if self._is_followed:
                _turns.leave()


def _open_among(entries: tuple[Entry, ...]) -> list[Entry]:
    return [entry for entry in entries if entry in _thread.of_tasks]


def _give_turn(entries: tuple[Entry, ...]) -> None:
    own = _open_among(entries)
    for entry in _thread.of_tasks:
        entry.set_aside(bool(own) and entry not in own)


class _Turns:
    """asyncio runs each turn of a task through Handle._run, which is wrapped only for as long as
    some task is in an entry."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._followers = 0

    def follow(self) -> None:
        with self._lock:
            self._followers += 1
            if self._followers == 1:
                handles = sys.modules["asyncio"].Handle
                plain = self._plain = handles._run

                def run(handle: Any) -> None:
                    _give_turn(handle._context.get(_own, ()))
                    plain(handle)

                handles._run = self._wrapped = run

    def leave(self) -> None:
        with self._lock:
            self._followers -= 1
            handles = sys.modules["asyncio"].Handle
            if not self._followers and handles._run is self._wrapped:
                handles._run = self._plain


_turns = _Turns()
