"""The command line, which mirrors the Python API.

Everything here is imported lazily, so that `main` handles SIGINT before the first slow import.
Command modules import polars and the flows lazily too, which keeps `--help` fast.
"""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType

lazy from relsets.cli.app import COMMANDS, configure_logging, run
lazy from relsets.orchestration import MAY_SKIP_PREFECT

__all__ = ["COMMANDS", "main", "run"]

EXIT_INTERRUPTED = 128 + signal.SIGINT
# Imports allocate many long-lived objects, and scanning them slows a short run.
GC_ALLOCATION_THRESHOLD = 50_000


def main() -> None:
    """Run the command in `sys.argv` and exit with its status."""
    is_interrupted = False

    def handle_interrupt(signal_number: int, frame: FrameType | None) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    def handle_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):  # raised in a finalizer
            os._exit(EXIT_INTERRUPTED)
        sys.__unraisablehook__(unraisable)

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, handle_interrupt)
            sys.unraisablehook = handle_unraisable
        _enable_utf8()
        gc.set_threshold(GC_ALLOCATION_THRESHOLD)
        atexit.register(_skip_final_collection)
        os.environ.update(MAY_SKIP_PREFECT)
        configure_logging()
        sys.exit(run(sys.argv[1:]))
    except SystemExit:
        raise
    except BaseException:
        # Extension modules wrap KeyboardInterrupt in other types, such as ImportError.
        if is_interrupted:
            sys.exit(EXIT_INTERRUPTED)
        raise


def _skip_final_collection() -> None:
    # triton, which a model's libraries import, reports uncollected objects as leaks on stderr.
    if "triton" not in sys.modules:
        gc.freeze()


def _enable_utf8() -> None:
    """Use UTF-8 for output, and also for arguments and file names if the locale is ASCII."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
