#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package

build() { unpack_npm admin-lte@3.2.0; }

site "$@"
