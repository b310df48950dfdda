#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"

build() { make_venv datasette==0.65.1 && seed_freight; }

serve() { exec "$DATA/venv/bin/datasette" -h 127.0.0.1 -p "$1" "$STATE/freight.db"; }

site "$@"
