"""Starts the command, and ends it promptly and quietly on Ctrl-C."""

import os
import signal
import threading

CLEAN_UP_SECONDS = 1.0  # Then a thread that is deep in a kernel is not waited for.


def main() -> None:
    is_heard = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
    if is_heard:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # Nothing needs cleaning up yet.
    from tokenizer_lab import cli

    if is_heard:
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
