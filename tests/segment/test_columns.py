from steprail.domain.settings import Settings
from steprail.segment import segment


def test_the_rule_under_a_sum_is_no_marker():
    parts = ["Multiply.\n  123\n×  45\n-----\n 5535", "So it is 5535."]
    text = "\n\n".join(parts)
    assert [text[step.start : step.end] for step in segment(text, Settings()).steps] == parts
