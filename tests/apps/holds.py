"""Answers `/_holds?SQL` for the checks: whether an SQL expression is true of a site's database, opened read-only."""

import sqlite3
from contextlib import closing
from urllib.parse import unquote


def holds(database: str, quoted_expression: str) -> bytes:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        (value,) = db.execute(f"SELECT {unquote(quoted_expression)}").fetchone()
    return b"true" if value else b"false"
