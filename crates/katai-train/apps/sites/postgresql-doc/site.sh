#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=root/usr/share/doc/postgresql-doc-15/html

build() { unpack_debs postgresql-doc-15; }

site "$@"
