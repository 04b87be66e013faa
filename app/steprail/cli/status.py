from steprail.cli.common import AsJson, ProjectPath, print_json
from steprail.project import Project


def command(path: ProjectPath, as_json: AsJson = False) -> None:
    """Count traces, steps, labels and suggestions."""
    with Project(path) as project:
        status = project.status()
    if as_json:
        print_json(status)
        return
    print(f"{status['traces']:,} traces with {status['steps']:,} steps")
    print(f"{status['labeled_steps']:,} steps labelled, {status['suggested_steps']:,} suggested")
    print(f"Annotators: {', '.join(status['annotators']) or 'none yet'}")
