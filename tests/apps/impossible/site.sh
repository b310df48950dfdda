#!/usr/bin/env bash
# Linked from each folder here: hands over to the script of the app with that folder's name.
here=$(cd "$(dirname "$0")" && pwd)
exec bash "$here/../../$(basename "$here")/site.sh" "$@"
