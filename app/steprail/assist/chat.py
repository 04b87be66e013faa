"""The text that a model's own chat template puts around a question."""

from datetime import date
from typing import NamedTuple, NoReturn

from jinja2 import TemplateError, ext, nodes
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

_ASKED, _ANSWERED = "\ue000asked\ue000", "\ue000answered\ue000"
_PLAIN = "User: ", "\n\nAssistant:"
_PROMPT_DATE = date(2025, 1, 1)  # Some templates state the date; a verdict must not depend on it.


class Frame(NamedTuple):
    before: str
    after: str
    """Ends where the first word of the reply goes, past any thinking."""


class _Generation(ext.Extension):
    """Hugging Face's `{% generation %}` tag, which only marks text for training."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def frame(template: str, bos: str, eos: str) -> Frame:
    """Raises ValueError for a template that cannot be used."""
    if not template:
        return Frame(*_PLAIN)

    def refuse(message: str) -> NoReturn:
        raise TemplateError(message)

    def render(*turns: tuple[str, str]) -> str:
        return compiled.render(
            messages=[{"role": role, "content": content} for role, content in turns],
            add_generation_prompt=len(turns) == 1,
            enable_thinking=False,
            bos_token=bos,
            eos_token=eos,
            raise_exception=refuse,
            strftime_now=_PROMPT_DATE.strftime,
        )

    try:
        compiled = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[ext.loopcontrols, _Generation]
        ).from_string(template)
        before, after = render(("user", _ASKED)).split(_ASKED)
        whole = render(("user", _ASKED), ("assistant", _ANSWERED))
    except Exception as error:  # A template is a program, and may raise anything.
        raise ValueError(f"its chat template cannot be used ({error})") from error
    # A finished reply shows what comes before its text, such as the name of a channel.
    lead_in = whole.partition(_ASKED)[2].partition(_ANSWERED)[0]
    if _ANSWERED in whole and lead_in.startswith(after) and lead_in[len(after) :].strip():
        after = lead_in
    if after.rstrip().endswith("<think>"):
        after = after.rstrip() + "\n\n</think>\n\n"
    elif "</think>" in template and "</think>" not in after:
        after += "<think>\n\n</think>\n\n"
    return Frame(before, after)
