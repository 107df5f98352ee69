"""The process that an answer runs in. Nothing that happens here is trusted."""

import importlib.machinery
import importlib.util
import inspect
import os
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast, get_type_hints

import msgspec

from offloadlab import frontends
from offloadlab.calls import Driver
from offloadlab.findings import FindingError, stop
from offloadlab.frontends.context import finding_for
from offloadlab.grading.channel import Argument, Call, Channel, Command, Load, Reply, Solve, Time

_FORBIDDEN = ("offloadlab.reference", "solutions")


class _RemoteDriver:
    """Sends each of `Driver`'s calls to the device in the grader's process."""

    def __init__(self, channel: Channel, turn: threading.Lock) -> None:
        self._channel, self._turn = channel, turn
        self._freed: deque[int] = deque()

    def free(self, address: int) -> None:
        # The garbage collector may call this in the middle of another call.
        self._freed.append(address)

    def _ask(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        self._channel.send(Call(method, list(arguments)))
        return cast(Reply, self._channel.receive(Reply))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        returns = get_type_hints(getattr(Driver, method))["return"]

        def call(*arguments: Any) -> Any:
            with self._turn:
                while self._freed:
                    self._ask("free", (self._freed.popleft(),))
                reply = self._ask(method, arguments)
            if reply.finding:
                raise FindingError(reply.finding)
            return msgspec.convert(reply.value, returns)

        setattr(self, method, call)
        return call


def _load(path: Path, function: str) -> Callable[..., Any]:
    os.chdir(path.parent)
    # Last, so that a student's `numba.py` does not hide Numba.
    sys.path.append(str(path.parent))
    loader = importlib.machinery.SourceFileLoader("answer", str(path))
    module = sys.modules["answer"] = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec("answer", loader, origin=str(path))
    )
    module.__file__ = str(path)
    exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    if not callable(found := getattr(module, function, None)):
        raise stop(
            "crash", f"The file defines no function called `{function}`.", "The grader calls it by that name."
        )
    return cast(Callable[..., Any], found)


def _solve(solve: Callable[..., Any], arguments: list[Argument]) -> None:
    from offloadlab.frontends.cupy.array import borrow

    try:
        inspect.signature(solve).bind(*arguments)
    except TypeError:
        names = ", ".join(argument.name for argument in arguments)
        raise stop("crash", f"`solve` must take these arguments: `solve({names})`.") from None
    solve(*(borrow(argument.view, argument.dtype) for argument in arguments))


def main(descriptor: int, device: str) -> None:
    channel, turn = Channel(socket.socket(fileno=descriptor)), threading.Lock()
    sys.modules.update(cast(Any, dict.fromkeys(_FORBIDDEN)))
    if device == "virtual":
        frontends.install(cast(Driver, _RemoteDriver(channel, turn)))
    stopwatch, solve = None, None
    # Threads that outlive `solve` cannot reach the device while the grader looks at the result.
    turn.acquire()
    while True:
        command, value, finding = channel.receive(Command), None, None
        turn.release()
        try:
            if device == "cuda" and stopwatch is None:
                # Made before the answer is loaded, so that it holds the genuine clock.
                stopwatch = importlib.import_module("offloadlab.measure.stopwatch").Stopwatch()
            if isinstance(command, Load):
                solve = _load(Path(command.path), command.function)
            elif isinstance(command, Solve) and solve:
                _solve(solve, command.arguments)
            elif stopwatch:
                value = (
                    stopwatch.time(solve, command.arguments)
                    if isinstance(command, Time)
                    else stopwatch.card()
                )
        except BaseException as error:
            finding = finding_for(error)
        turn.acquire()
        channel.send(Reply(value, finding))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main(int(sys.argv[1]), sys.argv[2])
    os._exit(0)
