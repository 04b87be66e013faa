from typing import Any

from steprail.cli.common import AsJson, ProjectPath, print_json
from steprail.project import Project

_NAMES = {
    "alpha_nominal": "Krippendorff's alpha, nominal",
    "alpha_ordinal": "Krippendorff's alpha, ordinal",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}


def command(path: ProjectPath, as_json: AsJson = False) -> None:
    """Show how far annotators agree, step by step, with 95% intervals."""
    with Project(path) as project:
        report = project.agreement()
    if as_json:
        print_json(report)
        return
    print(f"{report['units']:,} steps have labels from two or more annotators.")
    print(f"{report['left_out']:,} labels were left out, such as those accepted in bulk.")
    for key, name in _NAMES.items():
        print(f"{name}: {_words(report[key])}")
    for pair in report["pairs"]:
        who = f"{pair['a']} and {pair['b']}, {pair['units']:,} steps"
        print(f"Cohen's kappa, {who}: {_words(pair['cohen_kappa'])}")


def _words(statistic: dict[str, Any]) -> str:
    if statistic["value"] is None:
        return f"undefined. {statistic['reason']}"
    if statistic["low"] is None:
        return f"{statistic['value']:.3f}"
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**statistic)
