"""The museum's pages, curators and staff."""

from datetime import date, timedelta

from django.contrib.auth.models import Group, User
from home.models import Curator, EventPage, HomePage, SectionPage

SECTIONS = {"Events": "What is on.", "Opening hours": "Open daily from ten.", "About us": "Founded by the port trust."}
EVENTS = ["Knot tying for children", "Lighthouse keepers talk", "Sea shanty evening", "Model boat regatta"]

admin = User.objects.create_superuser("admin", "admin@example.org", "tide-table-41")
for given, family in [("Nora", "Quist"), ("Omar", "Reyes")]:
    user = User.objects.create_user(given.lower(), f"{given.lower()}@example.org", first_name=given, last_name=family)
    user.groups.add(Group.objects.get(name="Editors"))
curators = [Curator.objects.create(name=name) for name in ["Ines Varga", "Tom Okafor", "Yuki Brandt"]]


def publish(parent, page):
    parent.add_child(instance=page).save_revision(user=admin).publish()
    return page


home = HomePage.objects.get()
events, *_ = [publish(home, SectionPage(title=title, body=f"<p>{body}</p>")) for title, body in SECTIONS.items()]
for week, title in enumerate(EVENTS):
    day = date(2031, 5, 3) + timedelta(weeks=week)
    publish(events, EventPage(title=title, date=day, curator=curators[0], body="<p>Free with a ticket.</p>"))
