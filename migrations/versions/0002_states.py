"""The model's hidden states, which the critic learns from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "states",
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("trace", sa.Integer, sa.ForeignKey("traces.number"), nullable=False),
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("end", sa.Integer, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("source", "trace", "start", "end"),
    )
