"""A strict typesetter for the LaTeX that models write, on ziamath's font and its MATH table.

ziamath's own route, through MathML, guesses at what it does not know: it drops the rest of a line
after `%`, merges `||`, numbers `align` rows and misreads nested `\\binom`. Here every token is
either drawn or refused, and the layout follows TeX's rules.
"""
