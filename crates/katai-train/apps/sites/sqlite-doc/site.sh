#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=root/usr/share/doc/sqlite3

build() { unpack_debs sqlite3-doc; }

site "$@"
