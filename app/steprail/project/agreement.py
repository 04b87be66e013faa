"""Agreement statistics in words, for the command line, the window and the data card."""

from typing import Any

STATISTICS = {
    "alpha_nominal": "Krippendorff's alpha, nominal",
    "alpha_ordinal": "Krippendorff's alpha, ordinal",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}


def in_words(report: dict[str, Any]) -> list[str]:
    return [
        f"{report['units']:,} steps have labels from two or more annotators.",
        f"{report['left_out']:,} labels were left out, such as those accepted in bulk.",
        *(f"{name}: {estimate_in_words(report[key])}" for key, name in STATISTICS.items()),
        *(
            f"Cohen's kappa, {pair['a']} and {pair['b']}, {pair['units']:,} steps: "
            + estimate_in_words(pair["cohen_kappa"])
            for pair in report["pairs"]
        ),
    ]


def estimate_in_words(statistic: dict[str, Any]) -> str:
    if statistic["value"] is None:
        return f"Undefined. {statistic['reason']}"
    if statistic["low"] is None:
        return f"{statistic['value']:.3f}"
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**statistic)
