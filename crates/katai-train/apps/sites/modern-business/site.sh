#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package/dist

build() { unpack_npm startbootstrap-modern-business@5.0.7; }

site "$@"
