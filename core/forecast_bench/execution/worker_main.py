"""The worker process: takes pickled work on standard input and answers on standard output."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

import cloudpickle

from forecast_bench.errors import notices
from forecast_bench.execution.tracing import Tracer
from forecast_bench.pipeline.failure import Failure

MAX_NOTICES = 20  # from one job; the rest go only to its log


class Channel(logging.Handler):
    """Messages to the parent, notices among them."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        self.stream = stream
        self.notices_left = MAX_NOTICES

    def send(self, kind: str, content: object = None) -> None:
        message = cloudpickle.dumps((kind, content))
        sys.stdout.flush()
        self.acquire()
        try:
            self.stream.write(message)
            self.stream.flush()
        finally:
            self.release()

    def emit(self, record: logging.LogRecord) -> None:
        if self.notices_left > 0:
            self.notices_left -= 1
            self.send("notice", (record.levelno, record.getMessage()))


def die_with_parent(parent: int, lifeline: int) -> None:
    if sys.platform == "linux":
        import fcntl

        # When the pipe's other end closes, the kernel ends this whole process group. Unlike a
        # watching thread, that also works while a model hangs in C with the interpreter lock held.
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        with suppress(BlockingIOError):
            os.read(lifeline, 1)
            os._exit(1)  # it closed while this process was starting

    def watch() -> None:
        import psutil

        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    if sys.platform != "linux":
        threading.Thread(target=watch, daemon=True).start()


def hide_from_forks(*descriptors: int) -> None:
    """A copy that a model forks must neither answer for this process nor take its next job."""
    exposed = list(descriptors)

    def hide() -> None:
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            while exposed:
                os.dup2(nothing.fileno(), exposed.pop(), inheritable=False)

    if sys.platform != "win32":
        os.register_at_fork(after_in_child=hide)


def serve(requests: BinaryIO, channel: Channel) -> None:
    (tracer := Tracer()).follow_worker()
    for module in sys.argv[3:]:
        with suppress(Exception):  # the job that needs it will tell
            import_module(module)
    while True:
        try:
            packed, arguments = pickle.load(requests)
        except EOFError:
            return
        channel.notices_left = MAX_NOTICES
        try:
            work = pickle.loads(packed)
            if hasattr(work, "prepare"):
                work.prepare()
            channel.send("started")
            result = work(*arguments)
            channel.send("trace", tracer.take())
            channel.send("done", result)
        except (Exception, SystemExit) as error:
            channel.send("trace", tracer.take())
            channel.send("done", Failure.of(error))
        work = arguments = result = None  # an idle worker holds no data


def main() -> None:
    die_with_parent(*map(int, sys.argv[1:3]))
    # Move the protocol to private descriptors, out of reach of a model's print() and input().
    requests, channel = os.fdopen(os.dup(0), "rb"), Channel(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    hide_from_forks(requests.fileno(), channel.stream.fileno())
    notices.addHandler(channel)
    gc.set_threshold(50_000)  # at the default, collecting takes an eighth of a library's import
    serve(requests, channel)
    os._exit(0)


if __name__ == "__main__":
    main()
