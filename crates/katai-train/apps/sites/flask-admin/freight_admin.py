"""Flask-Admin over the freight database, on the port given."""

import os
import sys

from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config.update(SECRET_KEY=os.urandom(16), SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.environ['STATE']}/freight.db")
db = SQLAlchemy(app)
admin = Admin(app, name="Freight desk", template_mode="bootstrap4")
with app.app_context():
    db.reflect()
for name, table in db.metadata.tables.items():
    model = type(name.title(), (db.Model,), {"__table__": table})
    options = {
        "can_view_details": True,
        "can_export": True,
        "page_size": 10,
        "column_searchable_list": ["name"],
        "column_filters": table.columns.keys(),
    }
    admin.add_view(type(f"{name}View", (ModelView,), options)(model, db.session))
app.run("127.0.0.1", int(sys.argv[1]))
