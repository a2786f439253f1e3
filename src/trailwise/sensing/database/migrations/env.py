"""Alembic runs this file. `open_database` hands it a connection that is inside a transaction."""

from alembic import context

if hasattr(context, "config"):  # Not so where a tool merely imports the file.
    context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
    context.run_migrations()
