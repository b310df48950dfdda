#!/usr/bin/env bash
# SQLAdmin as the back office of a language school.
source "$(dirname "$0")/../lib.sh"
export PYTHONPATH=$HERE:$HERE/.. PYTHONPYCACHEPREFIX=$DATA/pycache

build() {
  make_venv 'sqladmin==0.32.0' 'sqlalchemy[asyncio]' uvicorn
  venv/bin/python -c 'import school; school.seed()'
}

serve() { exec "$DATA/venv/bin/uvicorn" school:app --host 127.0.0.1 --port "$1"; }

main "$@"
