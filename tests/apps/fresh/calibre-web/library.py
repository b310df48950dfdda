"""Calibre-Web's sample library and readers, and its start on the run's own port and folder."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import calibreweb  # noqa: F401  (puts `cps` on the path)
from cps import app, config_sql, constants, db, ub
from cps.main import main
from flask import request
from holds import holds
from sqlalchemy import Float, create_engine, event
from sqlalchemy.orm import Session
from werkzeug.security import generate_password_hash

STATE = Path(os.environ["STATE"])
BOOKS = [
    ("Persuasion", "Jane Austen", "Romance", 1817),
    ("Emma", "Jane Austen", "Romance", 1815),
    ("Dracula", "Bram Stoker", "Horror", 1897),
    ("Frankenstein", "Mary Shelley", "Horror", 1818),
    ("The Time Machine", "Herbert Wells", "Science Fiction", 1895),
    ("The Invisible Man", "Herbert Wells", "Science Fiction", 1897),
    ("Treasure Island", "Robert Stevenson", "Adventure", 1883),
    ("Kidnapped", "Robert Stevenson", "Adventure", 1886),
    ("Midlemarch", "George Eliot", "Classics", 1871),
    ("The Moonstone", "Wilkie Collins", "Mystery", 1868),
]


def seed_books() -> None:
    engine = create_engine("sqlite://")
    event.listen(engine, "connect", lambda sql, _: sql.execute("ATTACH ? AS calibre", [str(STATE / "metadata.db")]))
    library = engine.execution_options(schema_translate_map={None: "calibre"})
    db.Books.__table__.c.series_index.type = Float()  # as in a library that Calibre made
    db.Base.metadata.create_all(library)
    authors = {name: db.Authors(name, ", ".join(reversed(name.split()))) for _, name, _, _ in BOOKS}
    tags = {name: db.Tags(name) for _, _, name, _ in BOOKS}
    with Session(library) as session:
        session.add(db.Library_Id(uuid=str(uuid4())))
        for number, (title, author, tag, year) in enumerate(BOOKS, 1):
            added, folder = datetime(2024, 3, number), f"{author}/{title} ({number})"
            book = db.Books(
                title, title, authors[author].sort, added, datetime(year, 6, 1), 1.0, added, folder, None, [], []
            )
            book.id, book.uuid, book.authors, book.tags = number, str(uuid4()), [authors[author]], [tags[tag]]
            session.add_all([book, db.Data(number, "TXT", len(title), f"{title} - {author}")])
            (STATE / folder).mkdir(parents=True)
            (STATE / folder / f"{title} - {author}.txt").write_text(title)
        session.commit()


def seed() -> None:
    seed_books()
    ub.init_db(str(STATE / "app.db"))
    config_sql.load_configuration(ub.session, config_sql.get_encryption_key(str(STATE))[0])
    admin = ub.session.query(ub.User).filter_by(name="admin").one()
    admin.password = generate_password_hash("dog-ear-77", "pbkdf2:sha256:1")
    reader = ub.User(name="petra", email="petra@example.org", role=constants.ROLE_VIEWER, password=admin.password)
    ub.session.add_all([reader, ub.Shelf(name="Book club", user_id=admin.id, is_public=0)])
    ub.session.commit()


def serve() -> None:
    with closing(sqlite3.connect(STATE / "app.db")) as settings, settings:
        settings.execute(
            "UPDATE settings SET config_calibre_dir = ?, config_port = ?", [str(STATE), os.environ["PORT"]]
        )
    app.add_url_rule("/_holds", "holds", lambda: holds(str(STATE / "app.db"), request.query_string.decode()))
    app.add_url_rule("/_holds/books", "books", lambda: holds(str(STATE / "metadata.db"), request.query_string.decode()))
    main()
