#!/usr/bin/env bash
# Wagtail's starter project as the site of a small museum.
source "$(dirname "$0")/../lib.sh"
export PYTHONPATH=$HERE:$HERE/../..:$DATA/museum PYTHONPYCACHEPREFIX=$DATA/pycache DJANGO_SETTINGS_MODULE=settings
MANAGE=$DATA/venv/bin/django-admin

build() {
  make_venv 'wagtail==8.1.1'
  DJANGO_SETTINGS_MODULE= venv/bin/wagtail start museum
  cat "$HERE/models.py" >>museum/home/models.py
  "$MANAGE" makemigrations home
  "$MANAGE" migrate
  "$MANAGE" shell -c 'import seed'
}

serve() { exec "$MANAGE" runserver --noreload --skip-checks "127.0.0.1:$1"; }

main "$@"
