"""Finding the traces that hold rollout counts."""

from sqlalchemy import Connection, func, select

from steprail.store.tables import traces


def numbers(connection: Connection, first: int, last: int) -> list[int]:
    counted = func.instr(traces.c.extras, '"rollouts":') > 0
    query = select(traces.c.number).where(traces.c.number.between(first, last), counted)
    return list(connection.scalars(query))
