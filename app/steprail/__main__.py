"""The `steprail` program: the command line, the window, or one of their helper processes."""

import os
import sys

from steprail.system import helper_process


def main() -> None:
    # Our matrices are small, and threads that spin while they wait slow a busy laptop down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] == [helper_process.FLAG]:
        helper_process.serve()
    else:
        from steprail.cli.main import run

        run(sys.argv[1:])


if __name__ == "__main__":
    main()
