#!/usr/bin/env bash
# Backlog.md's board, with the work on a hiking app.
source "$(dirname "$0")/../lib.sh"
BACKLOG=$DATA/node_modules/.bin/backlog

task() { "$BACKLOG" task create "$1" --status "$2" --assignee "$3" --labels "$4" --priority "$5" "${@:6}"; }

build() {
  npm install --prefix "$DATA" --no-audit --no-fund backlog.md@1.52.0
  cd "$STATE"
  "$BACKLOG" init "Trail app" --defaults --no-git --integration-mode none
  "$BACKLOG" milestone add "Spring release"
  task "Offline maps" "In Progress" @ana maps high --ac "Tiles are cached" --ac "Works in flight mode"
  task "Compass points the wrong way" "To Do" @ben bug high
  task "Export a walk as GPX" "To Do" @ana sharing medium
  task "Dark theme" "To Do" @cleo design low
  task "Elevation chart" "In Progress" @ben maps medium --description "Show the climb along the route."
  task "Sign in with email" Done @cleo accounts medium
  task "Fax a route to a friend" "To Do" @ben sharing low
  task "Battery drains while recording" "To Do" @cleo bug medium
  "$BACKLOG" doc create "Release checklist"
  "$BACKLOG" doc create "Map data sources"
}

serve() { cd "$STATE" && exec "$BACKLOG" browser --no-open --port "$1"; }

main "$@"
