#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-sqlite3"
STARTS="/?sqlite=&username=&db=freight.db"

build() {
  unpack_debs adminer
  seed_freight
  cp "$HERE/index.php" "$STATE"
}

serve() { serve_php "$STATE" "$1"; }

site "$@"
