#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package
STARTS="/production/index.html"

build() { unpack_npm gentelella@1.4.0; }

site "$@"
