"""What the window does when another copy of the open project takes its place."""

from contextlib import suppress

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.store.file.connecting import Replaced
from steprail.ui.labelling.state import LabellingState


def needs_reopening(state: LabellingState) -> bool:
    """An older or newer copy does. Anything else at the path is for the saver's alarm."""
    project, db = state.project, state.project.db
    if not db.arrivals and not db.changed_outside():
        return False
    try:
        db.confirm()
    except Replaced:
        with suppress(SteprailError), Project(project.path) as other:
            return (other.id, other.db.origin.owner) == (project.id, db.origin.owner)
    except SteprailError:
        return False  # It may be only half copied.
    else:
        return bool(db.arrivals)
    return False


def in_focus(state: LabellingState) -> tuple[object, ...]:
    """What a labelling key would act on."""
    if not state.number:
        return ()
    sheet, index = state.sheet, state.index
    shown = state.suggestion(index), sheet.label(index), sheet.note(index)
    return sheet.trace.key, sheet.steps[index], shown
