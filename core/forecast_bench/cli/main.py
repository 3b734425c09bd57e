"""The `forecast-bench` process: its streams and its exit status."""

import gc
import sys

BAD_INPUT = 2
INTERRUPTED = 130


def main() -> None:
    gc.set_threshold(50_000)  # at the default, collecting takes an eighth of the imports
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # or the interpreter would look through every object once more as it exits


def _run() -> None:
    # Imported here so that Ctrl-C is quiet from the start.
    from forecast_bench.cli.app import app
    from forecast_bench.cli.streams import guarded
    from forecast_bench.errors import InputError, notices

    sys.stdout, sys.stderr = guarded(sys.stdout), guarded(sys.stderr)
    try:
        app()
    except InputError as error:
        notices.error("%s", error)
        sys.exit(BAD_INPUT)
