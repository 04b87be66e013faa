"""The demo project."""

from pathlib import Path

from steprail.project.importing.files import import_files
from steprail.project.project import SUFFIX, Project
from steprail.system.paths import bundled, home

_GUIDELINES = """\
Judge each step by itself, given the problem and the steps before it.

- **Correct**: it is true and follows from what came before.
- **Neutral**: it is harmless but moves nothing forward.
- **Incorrect**: it has a mistake in fact, logic or arithmetic.
"""


def prepare_demo(path: Path | None = None) -> Path:
    """Create the demo, unless the project is there already: then it is left as it is."""
    path = path or home() / "demo" / f"demo{SUFFIX}"
    if not path.exists():
        with Project(path, create=True) as project:
            project.configure({"guidelines": _GUIDELINES, "tag_sets": ["math", "agent"]})
            import_files(project, [bundled("resources", "demo", "traces.jsonl")])
    return path
