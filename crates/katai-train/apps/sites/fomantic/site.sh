#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package
STARTS=$(echo /examples/{homepage,login,bootstrap,fixed,grid,responsive,attached,sticky,theming}.html \
  /examples/components/{button,card,input,menu,site,table}.html)

build() { unpack_npm fomantic-ui@2.9.4; }

site "$@"
