"""Has the new bundle import every module that Steprail has or names, however late it would."""

import ast
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec

from contents import SITE, hidden_modules
from places import BUNDLE, SYSTEM
from steprail.domain.errors import SteprailError
from steprail.system import helper_process


def named_modules() -> Iterator[str]:
    for path in (SITE / "steprail").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def main() -> None:
    inside = BUNDLE / "Contents" / "MacOS" if SYSTEM == "macos" else BUNDLE
    helper_process.program = lambda: [str(inside / "steprail")]
    failures = []
    with closing(
        helper_process.HelperProcess("bundle", "importlib:import_module", "builtins")
    ) as bundle:
        for name in sorted({*hidden_modules(), *named_modules()}):
            if find_spec(name.partition(".")[0]):  # Else it is for another system.
                try:
                    bundle.call("exec", f"import {name}", {})
                except SteprailError as error:
                    failures.append(f"The bundle cannot import {name}. {error}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
