#!/usr/bin/env bash
# Trac as the tracker of a bike-hire app, with its administrator signed in.
source "$(dirname "$0")/../lib.sh"

build() {
  make_venv 'trac==1.6' 'setuptools<80'
  venv/bin/trac-admin "$STATE/env" initenv Freewheel sqlite:db/trac.db
  venv/bin/trac-admin "$STATE/env" permission add dana TRAC_ADMIN
  venv/bin/trac-admin "$STATE/env" config set header_logo src common/trac_banner.png
  venv/bin/python "$HERE/seed.py"
}

serve() { PYTHONPATH=$HERE/.. PYTHONPYCACHEPREFIX=$DATA/pycache exec "$DATA/venv/bin/python" "$HERE/serve.py" "$1"; }

main "$@"
