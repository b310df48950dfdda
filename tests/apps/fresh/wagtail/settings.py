"""The starter project's settings, with its data in the run's state and nothing fetched from outside."""

import os

from museum.settings.dev import *  # noqa: F403

DATABASE = os.environ["STATE"] + "/site.db"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATABASE}}
MEDIA_ROOT = os.environ["STATE"] + "/media"
ROOT_URLCONF = "urls"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WAGTAIL_SITE_NAME = "Harbour Museum"
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
