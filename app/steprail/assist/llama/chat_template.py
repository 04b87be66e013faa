"""The text that a model's own chat template puts around messages."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple, NoReturn

from jinja2 import Template, TemplateError, ext, nodes
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from steprail.assist.judges.replies import Message, turn

_MARK = re.compile("\ue000(\\d+)\ue000")
_PLAIN = (
    "{% for m in messages %}{{ '\n\n' * (not loop.first) + m.role.title() + ': ' + m.content }}"
    "{% endfor %}{{ '\n\nAssistant:' * add_generation_prompt }}"
)
_PROMPT_DATE = date(2025, 1, 1)  # Some templates state the date; a verdict must not depend on it.


class Part(NamedTuple):
    text: str
    markup: bool
    """It is the template's, so it may hold control tokens. A message may not."""


class _Generation(ext.Extension):
    """Hugging Face's `{% generation %}` tag, which only marks text for training."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def layout(
    template: str, bos: str, eos: str, messages: Sequence[Message], think: bool
) -> list[Part]:
    """Up to where the reply goes on: without `think`, that is past any thinking.

    Raises ValueError for a template that cannot be used.
    """
    roles = tuple(it["role"] for it in messages)
    try:
        gaps = _gaps(template or _PLAIN, bos, eos, roles, think)
    except ValueError:
        if roles[0] != "system":
            raise
        first = turn("user", "\n\n".join(it["content"] for it in messages[:2]))
        return layout(template, bos, eos, [first, *messages[2:]], think)
    parts: list[Part] = []
    for gap, message in zip(gaps, messages, strict=False):
        parts += Part(gap, True), Part(message["content"], False)
    return parts if roles[-1] == "assistant" else [*parts, Part(gaps[-1], True)]


def _gaps(template: str, bos: str, eos: str, roles: tuple[str, ...], think: bool) -> list[str]:
    """What comes before each message, and after the last."""

    def refuse(message: str) -> NoReturn:
        raise TemplateError(message)

    def render(roles: tuple[str, ...]) -> list[str]:
        text = _compiled(template).render(
            messages=[turn(role, f"\ue000{n}\ue000") for n, role in enumerate(roles)],
            add_generation_prompt=roles[-1] != "assistant",
            enable_thinking=think,
            bos_token=bos,
            eos_token=eos,
            raise_exception=refuse,
            strftime_now=_PROMPT_DATE.strftime,
        )
        return _MARK.split(text)

    try:
        pieces = render(roles)
        if pieces[1::2] != [str(n) for n in range(len(roles))]:
            refuse("it does not show each message once")
        if think or roles[-1] == "assistant":
            return pieces[::2]
        finished = render((*roles, "assistant"))
    except Exception as error:  # A template is a program, and may raise anything.
        raise ValueError(f"its chat template cannot be used ({error})") from error
    *before, after = pieces[::2]
    # A finished reply shows what comes before its text, such as the name of a channel.
    lead_in = finished[-3] if len(finished) > len(pieces) else ""
    if lead_in.startswith(after) and lead_in[len(after) :].strip():
        after = lead_in
    if after.rstrip().endswith("<think>"):
        after = after.rstrip() + "\n\n</think>\n\n"
    elif "</think>" in template and "</think>" not in after:
        after += "<think>\n\n</think>\n\n"
    return [*before, after]


@lru_cache(maxsize=2)
def _compiled(template: str) -> Template:
    return ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[ext.loopcontrols, _Generation]
    ).from_string(template)
