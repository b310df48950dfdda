#!/usr/bin/env bash
# MkDocs' own manual, as Debian builds it.
source "$(dirname "$0")/../lib.sh"
MANUAL=$DATA/root/usr/share/doc/mkdocs/html

build() {
  unpack_debs mkdocs-doc fonts-font-awesome libjs-bootstrap4 libjs-jquery libjs-lunr libjs-highlight.js
  # Debian builds it for reading from disk, which breaks the highlighter and the home page's links over HTTP.
  ln -s ../../../javascript "$MANUAL/javascript"
  find "$MANUAL" -name '*.html' -exec sed -i 's#file:///usr/share/javascript#/javascript#' {} +
  sed -Ei 's@href="(getting-started|/?(user-guide|dev-guide|about)/[a-z-]+)/?(["#])@href="\1.html\3@g' "$MANUAL/index.html"
}

serve() { serve_files "$MANUAL" "$1"; }

main "$@"
