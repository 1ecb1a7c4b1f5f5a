"""Empty the search index, as words now keep their vowel signs. The worker fills it again."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("INSERT INTO search (search) VALUES ('delete-all')")
    else:
        op.execute("DELETE FROM search")
    op.execute("UPDATE projects SET indexed = 0")
