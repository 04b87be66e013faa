"""The sets of error tags that come with Steprail."""

TAG_SETS: dict[str, tuple[str, ...]] = {
    "math": (
        "arithmetic",
        "algebra",
        "logic",
        "misread problem",
        "wrong fact",
        "unjustified claim",
        "missed case",
        "redundant",
    ),
    "agent": ("planning", "grounding", "tool misuse", "policy", "silent corruption", "deletion"),
    "staged": (
        "false explanation",
        "answer swap",
        "say unsure",
        "considers sandbagging",
        "generic chain of thought",
    ),
}
