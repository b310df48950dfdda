"""I Hate Money, set to send no mail and look nothing up, and its sample data."""

import os
from datetime import date, timedelta

import email_validator
from flask import request
from holds import holds
from ihatemoney.currency_convertor import CurrencyConverter
from ihatemoney.models import Bill, BillType, Person, Project, db
from ihatemoney.run import create_app
from ihatemoney.utils import generate_password_hash

DATABASE = os.environ["STATE"] + "/budget.db"
PEOPLE = ["Alba", "Ben", "Chidi", "Dora", "Emil"]  # Emil shares in no bill
BILLS = [
    ("Electricity", "Alba", 84),
    ("Groceries", "Ben", 52.4),
    ("Internet", "Chidi", 30),
    ("Pizza night", "Dora", 44),
    ("Window cleaner", "Alba", 18),
    ("Groceries for the party", "Chidi", 96),
    ("Light bulbs", "Ben", 9.6),
    ("Water bill", "Alba", 120),
    ("Cinema tickets", "Dora", 36),
    ("New kettle", "Ben", 28),
]


class Settings:
    SQLALCHEMY_DATABASE_URI = f"sqlite:///{DATABASE}"
    SECRET_KEY = "only-for-tests"
    SESSION_COOKIE_SECURE = False
    MAIL_SUPPRESS_SEND = True
    PASSWORD_HASH_METHOD = "pbkdf2:sha256:1"


email_validator.CHECK_DELIVERABILITY = False
CurrencyConverter.get_rates = lambda self: dict.fromkeys(self.get_currencies(), 1.0)
app = create_app(Settings)
app.add_url_rule("/_holds", "holds", lambda: holds(DATABASE, request.query_string.decode()))


def seed() -> None:
    with app.app_context():
        code = generate_password_hash("blue-door-12")
        project = Project(
            id="flat", name="Mill Lane flat", password=code, contact_email="alba@example.org", default_currency="XXX"
        )
        people = {name: Person(name=name, project=project) for name in PEOPLE}
        db.session.add_all([project, *people.values()])
        db.session.commit()
        for week, (what, payer, amount) in enumerate(BILLS):
            bill = Bill(
                what=what,
                amount=amount,
                payer_id=people[payer].id,
                owers=[people[name] for name in PEOPLE[:-1]],
                date=date(2024, 3, 4) + timedelta(weeks=week),
                bill_type=BillType.EXPENSE,
                original_currency="XXX",
                project_default_currency="XXX",
            )
            db.session.add(bill)
            db.session.commit()
