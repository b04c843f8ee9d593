"""The start of the process: what must be settled before anything slow is imported."""

import gc
import io
import os
import sys


def start() -> None:
    try:
        _use_utf8()
        if sys.stderr is None:  # The user closed it.
            sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
        from runshape.cli import interrupt

        with interrupt.exiting_if_interrupted():
            interrupt.watch()
            from runshape.cli.main import main

            main()
    except KeyboardInterrupt:
        print("runshape: Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        gc.freeze()  # Or Python would search every module's objects for cycles, just before it exits.


def _use_utf8() -> None:
    """Files are read as UTF-8, so the names in them must mean the same bytes in every locale."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
