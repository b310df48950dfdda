"""Fills a new Trac environment with sample components, milestones, tickets and wiki pages."""

import os

from trac.env import Environment
from trac.ticket.model import Ticket
from trac.wiki.model import WikiPage

FIELDS = ("summary", "type", "priority", "component", "milestone", "owner")
TICKETS = [
    ("Map freezes when zooming out", "defect", "critical", "Maps", "Spring release", "dana"),
    ("Receipt shows the wrong currency", "defect", "major", "Payments", "Spring release", "ivan"),
    ("Add a dark theme", "enhancement", "minor", "Mobile app", "Backlog", "mei"),
    ("Lock does not open in cold weather", "defect", "blocker", "Docks", "Spring release", "ivan"),
    ("Translate the help pages", "task", "minor", "Website", "Summer release", "mei"),
    ("Card is charged twice after a timeout", "defect", "critical", "Payments", "Summer release", "dana"),
    ("Show battery level of e-bikes", "enhancement", "major", "Mobile app", "Summer release", "ivan"),
    ("Typo on the pricing page", "defect", "trivial", "Website", "Backlog", "mei"),
    ("Renew the TLS certificate", "task", "major", "Website", "Spring release", "ivan"),
    ("Cycle lanes missing from the map", "defect", "major", "Maps", "Backlog", "mei"),
]
PAGES = {
    "WikiStart": "= Freewheel =\nThe tracker of our bike-hire app.\n * [wiki:TeamHandbook Team handbook]\n"
    " * [wiki:OldNotes Old notes]",
    "TeamHandbook": "= Team handbook =\n * [wiki:ReleaseChecklist Release checklist]\n * [wiki:OnCall On-call rota]",
    "ReleaseChecklist": "= Release checklist =\nTag the build, run the smoke tests and tell support.",
    "OnCall": "= On-call rota =\nThe rota changes every Monday.",
    "OldNotes": "= Old notes =\nNothing here is current.",
}

env = Environment(os.environ["STATE"] + "/env")
with env.db_transaction as db:
    db("DELETE FROM component")
    db("DELETE FROM milestone")
    for name in ("Docks", "Kiosk", "Maps", "Mobile app", "Payments", "Website"):
        db("INSERT INTO component (name, owner) VALUES (%s, 'ivan')", (name,))
    for name in ("Backlog", "Spring release", "Summer release"):
        db("INSERT INTO milestone (name, due, completed) VALUES (%s, 0, 0)", (name,))
for row in TICKETS:
    ticket = Ticket(env)
    ticket.populate(dict(zip(FIELDS, row, strict=True), reporter="support", status="new", description=row[0] + "."))
    ticket.insert()
env.db_transaction("UPDATE ticket SET status = 'closed', resolution = 'fixed' WHERE id = 9")
for name, text in PAGES.items():
    page = WikiPage(env, name)
    page.text = text
    page.save("dana", "")
