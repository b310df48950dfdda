#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package

build() { unpack_npm startbootstrap-sb-admin-2@4.1.4; }

site "$@"
