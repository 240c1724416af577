"""The `skirmish` command, which is also `python -m skirmish`."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only note a Ctrl-C that came before the command had installed its own.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # As a Rust program does, fill any closed standard stream. Else a report could be opened in its place.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    return _native.run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
