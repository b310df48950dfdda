#!/usr/bin/env bash
# TiddlyWiki's Node.js server as a personal notebook, seeded from tiddlers.json.
source "$(dirname "$0")/../lib.sh"
TIDDLYWIKI=$DATA/node_modules/.bin/tiddlywiki

build() {
  npm install --prefix "$DATA" --no-audit --no-fund tiddlywiki@5.3.8
  "$TIDDLYWIKI" "$STATE" --init server
  mkdir "$STATE/tiddlers"
  "$TIDDLYWIKI" "$STATE" --load "$HERE/tiddlers.json"
}

serve() { exec "$TIDDLYWIKI" "$STATE" --listen host=127.0.0.1 "port=$1"; }

main "$@"
