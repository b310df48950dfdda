#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package
STARTS="/examples/ /examples/components/"

build() { unpack_npm fomantic-ui@2.9.4; }

site "$@"
