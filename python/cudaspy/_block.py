"""Makes a context manager reusable, and a decorator too."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any, TypeVar, cast

from ._entry import current_task

Function = TypeVar("Function", bound=Callable[..., Any])


def _user() -> object:
    return threading.get_ident(), current_task()


class Block:
    """Each use is an entry of its own, so it may nest, recurse and serve threads and tasks."""

    def __init__(self, new_entry: Callable[[], AbstractContextManager[None]]) -> None:
        self._new_entry = new_entry
        self._open: list[tuple[object, AbstractContextManager[None]]] = []

    def __enter__(self) -> None:
        entry = self._new_entry()
        entry.__enter__()
        self._open.append((_user(), entry))

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        __tracebackhide__ = True
        # A generator may leave on another thread than the one that it entered on.
        user = _user()
        own = [pair for pair in self._open[:] if pair[0] == user]
        pair = (own or self._open)[-1]
        self._open.remove(pair)
        pair[1].__exit__(kind, error, traceback)

    def __call__(self, function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs after its call has returned; use `with` inside it")

        def call(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            with self._new_entry():
                return function(*arguments, **keywords)

        async def call_and_await(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            with self._new_entry():
                return await function(*arguments, **keywords)

        wrapper = call_and_await if inspect.iscoroutinefunction(function) else call
        return cast(Function, functools.wraps(function)(wrapper))
