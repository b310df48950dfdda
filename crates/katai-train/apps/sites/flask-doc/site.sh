#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=root
STARTS="/usr/share/doc/python-flask-doc/html/index.html"

build() { unpack_debs python-flask-doc libjs-sphinxdoc libjs-jquery libjs-underscore; }

site "$@"
