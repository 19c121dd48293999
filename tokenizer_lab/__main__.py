"""Starts the command, and ends it promptly and quietly on Ctrl-C."""

import os
import signal
import threading

CLEAN_UP_SECONDS = 1.0  # After this long, exit without waiting for threads that are in a kernel.


def main() -> None:
    handles_ctrl_c = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
    if handles_ctrl_c:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # Nothing needs cleaning up yet.
    from tokenizer_lab import cli

    if handles_ctrl_c:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        cli.main()
    except KeyboardInterrupt:
        os._exit(130)


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    timer = threading.Timer(CLEAN_UP_SECONDS, os._exit, [130])
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
