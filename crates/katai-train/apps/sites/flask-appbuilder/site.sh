#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"

build() { make_venv flask-appbuilder==4.5.3; }

serve() { exec "$DATA/venv/bin/python" "$HERE/accounts.py" "$1"; }

site "$@"
