# The test apps' helpers, and what the training apps add. A site.sh sets these and ends with `site "$@"`:
#   FILES   the folder under $DATA to serve, unless it defines its own `serve PORT`
#   STARTS  the paths that the crawl starts from (default /)
source "$(dirname "${BASH_SOURCE[0]}")/../../../../tests/apps/lib.sh"

# Unpack one npm package as $DATA/package, without its dependencies or scripts.
unpack_npm() { tar xzf "$(npm pack --silent --ignore-scripts "$1")" && rm ./*.tgz; }

# Make $STATE/freight.db.
seed_freight() {
  python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' "$STATE/freight.db" <"$HERE/../freight.sql"
}

serve() { serve_files "$DATA/$FILES" "$1"; }

site() { if [ "${1:-}" = starts ]; then echo "${STARTS:-/}"; else main "$@"; fi; }
