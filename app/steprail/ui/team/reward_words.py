"""A reward as the dialogs that compare people's labels show it."""

from steprail.domain.labels import Reward
from steprail.domain.settings import Settings
from steprail.ui.look import Look
from steprail.ui.widgets.plain_text import as_html

_SIGNS = {Reward.CORRECT: "✓", Reward.NEUTRAL: "–", Reward.INCORRECT: "✗"}


def reward_html(reward: Reward, settings: Settings, look: Look) -> str:
    words = as_html(f"{_SIGNS[reward]} {settings.name_of(reward)}")
    return f'<b style="color:{look.of(reward).name()}">{words}</b>'
