#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
STARTS=/admin/

build() { make_venv flask-admin==1.6.1 'wtforms<3.2' flask-sqlalchemy==3.1.1 && seed_freight; }

serve() { exec "$DATA/venv/bin/python" "$HERE/freight_admin.py" "$1"; }

site "$@"
