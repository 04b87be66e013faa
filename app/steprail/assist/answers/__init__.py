"""Final answers: finding them, and comparing them by value.

An answer is wrong only if it surely differs. It is unsure where one rounds the other (0.33 and
1/3), where it has two readings (1,500), where a unit may be implied (2 hours and 120), and where
the words differ. Logarithms, trigonometry, powers of e and i, dates and scales of temperature are
not worked out, so they are unsure unless written alike. An inequality is never wrong, since among
whole numbers n > 3 is n >= 4.
"""

from steprail.assist.answers.choices import same_answer
from steprail.assist.answers.extraction import final_answer
from steprail.assist.answers.references import matches_reference

__all__ = ["final_answer", "matches_reference", "same_answer"]
