"""The deliberate judge: the model reasons about a step, and then gives its verdict.

A reply that is cut off is asked for again with twice the limit. One that ends with no verdict, or
with both, is asked for the verdict alone. A verdict inside the thinking does not count. A local
model that says one passage three times has its thinking closed; an endpoint's runs to the limit.
The confidence is the verdict's probability against the opposite word. That is not calibrated, so
the window does not show it.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from steprail.assist.judges import thinking
from steprail.assist.judges.parse_verdict import ParsedVerdict, Words
from steprail.assist.judges.profiles import Profile, fill
from steprail.assist.judges.quick_local import BaseJudge, History, with_history
from steprail.assist.judges.replies import Ask, Message, NoVerdict, ReplyToken, turn
from steprail.domain.judges import DELIBERATE
from steprail.domain.labels import CHANCE, JudgeSource, Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import GRADED_KINDS, Cut, Kind, Trace, digest

_ATTEMPTS = 3
_RETRY_TEMPERATURE = 0.6
_VERDICT_TOKENS = 16
_LONGEST_REASONING = 4000
_SPEAKERS = {Kind.SYSTEM: "System: ", Kind.USER: "User: ", Kind.OBSERVATION: "Tool result: "}
_OMITTED = "(Earlier steps are left out.)\n\n"


class _CutOff(NoVerdict):
    pass


class _Finding(NamedTuple):
    verdict: ParsedVerdict
    reasoning: str
    circled: bool


class DeliberateJudge:
    """Speaks through the quick judge's model, so that a cascade loads one copy of it."""

    def __init__(self, model: BaseJudge, profile: Profile, settings: Settings) -> None:
        self._model, self._profile = model, profile
        self._words = Words(profile.yes, profile.no)
        self._guidelines = f"{settings.guidelines.strip()}\n{settings.carried_error_rule}".strip()
        self._has_guidelines = bool(settings.guidelines.strip())
        self._version = digest(profile.version, self._guidelines)[:8]

    @property
    def source(self) -> JudgeSource:
        return DELIBERATE, self._model.source[1], self._version

    def verdict(
        self, trace: Trace, steps: Cut, index: int, meanwhile: Callable[[], None] = lambda: None
    ) -> Suggestion | None:
        """None for a step that does not fit. Raises NoVerdict once every attempt has failed.

        `meanwhile` is called often while a local model writes, and may raise to stop it.
        """
        seed = int(digest(trace.key, str(steps[index].span))[:7], 16)

        def attempts(problem: str, history: History, omitted: bool) -> tuple[_Finding, bool]:
            messages = self.messages(problem, history, omitted)
            return self._persist(messages, seed, meanwhile), problem != trace.problem

        if not (found := with_history(trace, steps, index, attempts)):
            return None
        ((verdict, reasoning, circled), with_documents), note = found
        sights = {"documents": with_documents, "guidelines": self._has_guidelines}
        risk = verdict.p_incorrect
        if circled:
            note = f"{note} Its thinking went in circles, and was cut short.".strip()
        if not reasoning:
            note = f"{note} The model gave its verdict without reasoning.".strip()
        if len(reasoning) > _LONGEST_REASONING:
            reasoning = "…" + reasoning[-_LONGEST_REASONING:]
        return Suggestion(
            DELIBERATE,
            Reward.INCORRECT if verdict.incorrect else Reward.CORRECT,
            confidence=None if risk is None else round(risk if verdict.incorrect else 1 - risk, 6),
            p_incorrect=None if risk is None else round(risk, 6),
            reasoning=reasoning,
            model=self._model.name,
            model_hash=self.source[1],
            prompt_version=self._version,
            note=note,
            calibration=CHANCE if self._model.at_chance else "",
            saw=tuple(name for name, seen in sights.items() if seen),
        )

    def messages(self, problem: str, history: History, omitted: bool) -> list[Message]:
        profile, known = self._profile, {"problem": problem, "guidelines": self._guidelines}
        steps, waiting = [], _OMITTED if omitted else ""
        for text, kind in history:  # Context goes with the step that follows it.
            if kind in GRADED_KINDS:
                steps.append((waiting, text))
                waiting = ""
            else:
                waiting += f"{_SPEAKERS[kind]}{text}\n\n"
        messages = [turn("system", fill(profile.system, **known))] if profile.system else []
        if not profile.earlier_reply:
            shown = (lead + fill(profile.earlier_step, step=text) for lead, text in steps[:-1])
            earlier = ("".join(shown) + steps[-1][0]).strip() or "(None.)"
            question = fill(profile.question, earlier=earlier, step=steps[-1][1], **known)
            return [*messages, turn("user", question)]
        first, *later = (lead + text for lead, text in steps)
        messages.append(turn("user", fill(profile.question, earlier="", step=first, **known)))
        for step in later:
            messages += turn("assistant", profile.earlier_reply), turn("user", step)
        return messages

    def _persist(
        self, messages: Sequence[Message], seed: int, meanwhile: Callable[[], None]
    ) -> _Finding:
        profile = self._profile
        ask = Ask(
            messages, profile.max_tokens, profile.temperature, seed, profile.think, profile.stop
        )
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt(ask, meanwhile)
            except NoVerdict as failure:
                # A fresh seed, so that a later run does not fail in the very same way.
                ask = ask._replace(
                    max_tokens=profile.max_tokens * (2 if isinstance(failure, _CutOff) else 1),
                    temperature=max(profile.temperature, _RETRY_TEMPERATURE),
                    seed=random.getrandbits(28),
                )
        return self._attempt(ask, meanwhile)

    def _attempt(self, ask: Ask, meanwhile: Callable[[], None]) -> _Finding:
        profile, messages = self._profile, ask.messages

        def prompted(*turns: Message) -> ParsedVerdict | None:
            more = Ask([*messages, *turns], _VERDICT_TOKENS)
            return self._words.opening(self._model.reply(more, meanwhile))

        begun = [turn("assistant", profile.begin)] if profile.begin else []
        reply = self._model.reply(ask._replace(messages=[*messages, *begun]), meanwhile)
        thought, answer, unfinished = thinking.split(reply.text)
        if reply.cut_off or unfinished:
            limit = reply.lowered_limit or ask.max_tokens
            raise _CutOff(f"The reply was cut off, with a limit of {limit:,} tokens.")
        answer, thought = answer.strip(), (reply.thinking or thought).strip()
        tokens = [ReplyToken(profile.begin, ()), *reply.tokens]
        if verdict := self._words.stated(profile.verdict_after, profile.begin + answer, tokens):
            lead = answer[: max(0, verdict.start - len(profile.begin))]
            explained = lead.strip("*#$ \n") or answer.count("\n")
            return _Finding(verdict, answer if explained else thought, reply.circled)
        if answer and profile.conclude:
            verdict = prompted(turn("assistant", profile.begin + answer + profile.conclude))
        elif answer and profile.follow_up:
            verdict = prompted(turn("assistant", answer), turn("user", profile.follow_up))
        if not verdict:
            raise NoVerdict("The reply gave no verdict.")
        return _Finding(verdict, answer, reply.circled)
