#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=root/usr/share/doc/apache2-doc/manual
STARTS="/en/index.html"

build() { unpack_debs apache2-doc && rm -r "$FILES"/{da,de,es,fr,ja,ko,pt-br,ru,tr,zh-cn}; }

site "$@"
