"""How far each judge is proven on a project's labels, and which are silenced for it."""

from collections.abc import Sequence

from steprail.domain.badges import BadgeRules
from steprail.domain.judges import MODEL_FREE
from steprail.project.critic import badge_rules
from steprail.project.critic.learner import Labelled, Learner
from steprail.project.project import Project
from steprail.quality.judges.scoring import Sample
from steprail.quality.judges.standing import standing


def standings_on(labelled: Sequence[Labelled]) -> badge_rules.Standings:
    sample = Sample()
    for number, record, truth in labelled:
        fair = {
            span: [it for it in said if not it.may_know_labels]
            for span, said in record.suggestions.items()
        }
        sample.add(number, record, truth.unaided, fair)
    return {
        judge: standing(sample.score(sample.verdicts(judge)))
        for judge in sample.judges
        if judge.judge not in MODEL_FREE
    }


def rules_today(project: Project) -> BadgeRules:
    """What a window would make of the labels and scores that are there now. Nothing is saved."""
    labelled = Learner(project.whole()).labelled()
    return badge_rules.revised(project, standings_on(labelled))
