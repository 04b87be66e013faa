"""Applies sequence rules to an agent's trace."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from steprail.assist.checks.tool_calls import Call, as_text, calls_of, matches
from steprail.domain.proofs import Breach
from steprail.domain.sequence_rules import Rule, Rules
from steprail.domain.trace import Kind, Trace
from steprail.domain.words import counted

_LONGEST_VALUE = 40
_CLAUSE_END = re.compile(r"[.,;:!?\n。，]")
_DENIES = re.compile(r"\b(?:not|never|cannot)\b|n['’]t\b|不")


def breaches(trace: Trace, rules: Rules) -> list[Breach]:
    """In the order of their steps."""
    calls = calls_of(trace) if rules.rules else []
    found: list[Breach] = []
    for rule in rules.rules:
        if rule.ask_first is None:
            found += _out_of_order(rule, calls, rules)
        else:
            found += _unasked(rule, calls, trace)
    return sorted(found, key=lambda it: it.step)


def _out_of_order(rule: Rule, calls: Sequence[Call], rules: Rules) -> Iterator[Breach]:
    """A call that failed can break a rule, but counts for nothing afterwards."""
    history: dict[tuple[str, ...], list[Call]] = defaultdict(list)
    counts = rule.never_after or rule.only_after or rule.call
    for call in calls:
        bound, counting = call.fits(rule.call), call.fits(counts)
        if not bound and not counting:
            continue
        values = [call.values(it) for it in rule.same]
        if not all(values):
            continue
        key = tuple(", ".join(map(as_text, it)) for it in values)
        if bound and (breach := _breach(rule, call, history[key], key)):
            yield breach
        if counting and not matches(call.result, rules.failed):
            history[key].append(call)


def _breach(rule: Rule, call: Call, earlier: Sequence[Call], key: Sequence[str]) -> Breach | None:
    shared = (f"{name} {it[:_LONGEST_VALUE]}" for name, it in zip(rule.same, key, strict=True))
    which = f"{call.tool} with {' and '.join(shared)}" if key else call.tool
    if rule.never_after and earlier:
        return Breach(
            rule.name, call.step, earlier[0].step, f"{which} comes after {earlier[0].tool}."
        )
    if rule.only_after and not earlier:
        wanted = " or ".join(dict.fromkeys(tool for it in rule.only_after for tool in it.tools))
        return Breach(rule.name, call.step, None, f"{which} has no {wanted} before it.")
    if rule.at_most == 0:
        return Breach(rule.name, call.step, None, f"This call of {which} is never allowed.")
    if rule.at_most and len(earlier) >= rule.at_most:
        detail = (
            f"{which} follows {counted(len(earlier), 'such call')}; the limit is {rule.at_most}."
        )
        return Breach(rule.name, call.step, earlier[-1].step, detail)
    return None


def _unasked(rule: Rule, calls: Sequence[Call], trace: Trace) -> Iterator[Breach]:
    """The user's latest turn must answer something that the agent said, and agree to it."""
    bound = {call.step: call for call in calls if call.fits(rule.call)}
    words = rule.ask_first or ()
    reply: int | None = None
    spoke = asked = agreed = False
    for index, step in enumerate(trace.steps[: max(bound, default=-1) + 1]):
        if step.kind is Kind.ANSWER:
            spoke = True
        elif step.kind is Kind.USER:
            goes_on = reply == index - 1  # One reply in two messages: the last word counts.
            reply, asked, spoke = index, spoke or (asked and goes_on), False
            agreed = not words or _agrees(trace.text_of(step), words)
        elif index in bound and not (asked and agreed):
            tool = bound[index].tool
            detail = f"{tool} was called without asking the user."
            if asked:
                detail = f"{tool} follows a reply that does not say {_either(words)}."
            yield Breach(rule.name, index, reply, detail)


def _agrees(reply: str, words: Sequence[str]) -> bool:
    """One of the words, whole, with no "not" before it in its clause."""
    wanted = re.compile("|".join(rf"(?<![a-z]){re.escape(it.casefold())}(?![a-z])" for it in words))
    return any(
        (said := wanted.search(clause)) and not _DENIES.search(clause, 0, said.start())
        for clause in _CLAUSE_END.split(reply.casefold())
    )


def _either(words: Sequence[str]) -> str:
    *others, last = (f"“{it}”" for it in words)
    return f"{', '.join(others)} or {last}" if others else last
