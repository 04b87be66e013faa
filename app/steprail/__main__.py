"""The `steprail` program: the command line, the window, or one of their helper processes."""

import sys

from steprail.system import worker


def main() -> None:
    if sys.argv[1:] == [worker.FLAG]:
        worker.serve()
    else:
        from steprail.cli.main import run

        run(sys.argv[1:])


if __name__ == "__main__":
    main()
