"""The `inkridge` program."""

import os
import sys

from inkridge.interrupts import ending_cleanly


def main() -> None:
    with ending_cleanly():
        # A stream that was closed, as by `>&-`, is None.
        for stream in ("stdin", "stdout", "stderr"):
            if getattr(sys, stream) is None:
                setattr(sys, stream, os.fdopen(os.open(os.devnull, os.O_RDWR), "r+"))
        from inkridge import cli

        cli.main(prog_name="inkridge")


if __name__ == "__main__":
    main()
