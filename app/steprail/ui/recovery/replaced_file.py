"""What the window does when another copy of the open project takes its place."""

from contextlib import suppress

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.store.file.connecting import Replaced
from steprail.ui.labelling.state import Desk


def needs_reopening(desk: Desk) -> bool:
    """An older or newer copy does. Anything else at the path is for the saver's alarm."""
    project, db = desk.project, desk.project.db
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


def in_focus(desk: Desk) -> tuple[object, ...]:
    """What a labelling key would act on."""
    if not desk.number:
        return ()
    return desk.sheet.trace.key, desk.sheet.steps[desk.index], desk.suggestion(desk.index)
