#!/usr/bin/env bash
# Calibre-Web with a household's e-books.
source "$(dirname "$0")/../lib.sh"
export PYTHONPATH=$HERE:$HERE/../.. PYTHONPYCACHEPREFIX=$DATA/pycache

library() { CALIBRE_DBPATH=$STATE CACHE_DIRECTORY=$STATE/cache exec "$DATA/venv/bin/python" -c "import library; library.$1()" -i 127.0.0.1; }

build() {
  make_venv 'calibreweb==0.6.27'
  (library seed)
}

serve() { PORT=$1 library serve; }

main "$@"
