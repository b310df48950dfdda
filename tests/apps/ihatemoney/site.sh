#!/usr/bin/env bash
# I Hate Money with the shared bills of a flat.
source "$(dirname "$0")/../lib.sh"
export PYTHONPATH=$HERE:$HERE/.. PYTHONPYCACHEPREFIX=$DATA/pycache

build() {
  make_venv 'ihatemoney==7.2.1'
  venv/bin/python -c 'import flat; flat.seed()'
}

serve() { exec "$DATA/venv/bin/python" -c 'import flat, sys; flat.app.run("127.0.0.1", int(sys.argv[1]))' "$1"; }

main "$@"
