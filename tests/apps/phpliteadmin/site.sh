#!/usr/bin/env bash
# Debian's phpLiteAdmin over the SQLite database of a veterinary clinic.
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-sqlite3 php-mbstring"
APP=$DATA/root/usr/share/phpliteadmin

build() {
  unpack_debs phpliteadmin libjs-codemirror
  ln -s ../javascript "$APP/javascript"
  cp "$HERE/holds.php" "$APP/_holds.php"
  echo "<?php \$password = 'tabby-cat-64'; \$directory = getenv('STATE');" >root/etc/phpliteadmin.config.php
  php -r '(new SQLite3($argv[1]))->exec(file_get_contents($argv[2])) or exit(1);' "$STATE/clinic.db" "$HERE/seed.sql"
}

serve() { serve_php "$APP" "$1"; }

main "$@"
