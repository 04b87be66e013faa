from steprail.cli.common import AsJson, ProjectPath, print_json
from steprail.project import Project
from steprail.project.agreement import in_words


def command(path: ProjectPath, as_json: AsJson = False) -> None:
    """Show how far annotators agree, step by step, with 95% intervals."""
    with Project(path) as project:
        report = project.agreement()
    if as_json:
        print_json(report)
    else:
        print("\n".join(in_words(report)))
