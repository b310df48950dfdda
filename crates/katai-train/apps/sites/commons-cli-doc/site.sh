#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=root
STARTS="/usr/share/doc/libcommons-cli-java/api/index.html"

build() { unpack_debs libcommons-cli-java-doc; }

site "$@"
