"""Flask-AppBuilder's own screens for users and roles, with every visitor signed in, on the port given."""

import os
import sys

from flask import Flask
from flask_appbuilder import SQLA, AppBuilder

PEOPLE = ["Nora Quinn", "Theo Marsh", "Priya Nair", "Hugo Lind", "Wen Zhao", "Carla Ruiz"]

app = Flask(__name__)
app.config.update(
    APP_NAME="Staff accounts",
    SECRET_KEY=os.urandom(16),
    SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.environ['STATE']}/accounts.db",
    FAB_ADD_SECURITY_PERMISSION_VIEW=True,
    FAB_ADD_SECURITY_VIEW_MENU_VIEW=True,
    FAB_ADD_SECURITY_PERMISSION_VIEWS_VIEW=True,
)
with app.app_context():
    security = AppBuilder(app, SQLA(app).session).sm
    for first, last in map(str.split, PEOPLE):
        login = first.lower()
        security.add_user(login, first, last, f"{login}@example.org", security.find_role("Admin"), hashed_password="!")
security.lm.request_loader(lambda _: security.find_user("nora"))
app.run("127.0.0.1", int(sys.argv[1]))
