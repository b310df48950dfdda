"""Added to the starter project's models."""

from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page
from wagtail.snippets.models import register_snippet


@register_snippet
class Curator(models.Model):
    name = models.CharField(max_length=80)
    email = models.EmailField(blank=True)

    def __str__(self):
        return self.name


class SectionPage(Page):
    template = "home/home_page.html"
    parent_page_types = ["home.HomePage"]
    body = RichTextField(blank=True)
    content_panels = [*Page.content_panels, "body"]


class EventPage(Page):
    template = "home/home_page.html"
    parent_page_types = ["home.SectionPage"]
    subpage_types = []
    date = models.DateField()
    curator = models.ForeignKey(Curator, null=True, blank=True, on_delete=models.SET_NULL)
    body = RichTextField(blank=True)
    content_panels = [*Page.content_panels, "date", "curator", "body"]
