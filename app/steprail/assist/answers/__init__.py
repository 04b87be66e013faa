"""A solution's final answer, and whether two answers have the same value."""

from steprail.assist.answers.comparison import same_answer
from steprail.assist.answers.extraction import final_answer

__all__ = ["final_answer", "same_answer"]
