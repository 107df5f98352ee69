"""Start a worker, hold it to its limits, and turn every way that it can end into a finding."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import msgspec
import psutil

from offloadlab.findings import Finding, FindingError
from offloadlab.grading.channel import Call, Channel, Command, Reply
from offloadlab.grading.limits import MIB, Limits

KEPT_OUTPUT_BYTES = 4096
_POLL_SECONDS = 0.05
_LOOP_ADVICE = "Look for a loop that never ends, or Python doing work that belongs in the kernel."
_ENVIRONMENT = {
    # The graded sizes are small on purpose.
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONUTF8": "1",
}


class Worker:
    def __init__(self, device: str, limits: Limits) -> None:
        self.limits = limits
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "offloadlab.grading.worker", str(theirs.fileno()), device],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,
            )
        self.channel = Channel(ours)
        self.output = bytearray()
        self.deadline = time.monotonic() + limits.wall_seconds
        self._verdict: Finding | None = None
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._drain, self._watch)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._kill()
        for thread in self._threads:
            thread.join(1)
        self.process.wait()
        self.channel.close()

    def ask(self, command: Command, serve: Callable[[Call], Reply] | None = None) -> Reply:
        """Send a command, and serve the worker's calls until it replies. Raises if it never does."""
        try:
            self.channel.send(command)
            while (
                isinstance(message := self.channel.receive(Call | Reply if serve else Reply), Call) and serve
            ):
                self.channel.send(serve(message))
        except msgspec.DecodeError:
            self._stop("crash", "The program sends the grader a message that makes no sense.")
        except (EOFError, OSError):
            self._explain_death()
        if self._verdict:
            raise FindingError(self._verdict)
        assert isinstance(message, Reply)
        return message

    def _explain_death(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        code = self.process.returncode or 0
        how = (
            f"is killed by a signal ({signal.strsignal(-code)})" if code < 0 else f"exits with status {code}"
        )
        self._stop("crash", f"The program {how} before `solve` returns.")

    def _stop(self, kind: str, message: str, advice: str = "") -> None:
        self._verdict = self._verdict or Finding(kind, message, advice=advice)
        self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        # Something that the answer started may have left the group with the connection still open.
        with suppress(OSError):
            self.channel.connection.shutdown(socket.SHUT_RDWR)

    def _drain(self) -> None:
        assert self.process.stdout
        total = 0
        with self.process.stdout as stream:
            while total <= self.limits.output_bytes and (chunk := os.read(stream.fileno(), 1 << 16)):
                self.output += chunk[: KEPT_OUTPUT_BYTES - len(self.output)]
                total += len(chunk)
            if total > self.limits.output_bytes:
                message = f"The program prints more than {self.limits.output_bytes / MIB:g} MiB."
                self._stop("too_much_output", message, "Remove the printing, or print a few values only.")

    def _watch(self) -> None:
        limits, process = self.limits, psutil.Process(self.process.pid)
        while not self._closed.wait(_POLL_SECONDS) and self.process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                if sum(member.memory_info().rss for member in family) > limits.host_bytes:
                    message = f"The program uses more than {limits.host_bytes / MIB:,g} MiB of host memory."
                    self._stop("out_of_memory", message, "Check the size of what it allocates.")
                elif sum(sum(member.cpu_times()[:2]) for member in family) > limits.cpu_seconds:
                    message = (
                        f"The program's Python is still running after {limits.cpu_seconds:g} s of processor"
                        " time."
                    )
                    self._stop("timeout", message, _LOOP_ADVICE)
            if time.monotonic() > self.deadline:
                self._stop(
                    "timeout", f"The program is still running after {limits.wall_seconds:g} s.", _LOOP_ADVICE
                )
        self._kill()
