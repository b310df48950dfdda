#!/usr/bin/env bash
# Debian's PostfixAdmin over an SQLite database of a few small firms' mail. No mail server stands behind it.
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-sqlite3 php-mbstring"
APP=$DATA/root/usr/share/postfixadmin

build() {
  unpack_debs postfixadmin
  mkdir -p root/var/cache/postfixadmin/templates_c
  sed -i "s#^require_once('dbconfig.inc.php');#\$dbtype = \$dbuser = \$dbpass = \$dbname = '';#" root/etc/postfixadmin/config.inc.php
  sed -i 's/^function smtp_mail(.*{/& return true;/' "$APP/functions.inc.php"
  cp "$HERE/config.local.php" root/etc/postfixadmin/
  cp "$HERE/holds.php" "$APP/public/_holds.php"
  touch "$STATE/mail.db"
  php "$APP/public/upgrade.php"
  php -r '$db = new SQLite3($argv[1]); $db->createFunction("crypt", "crypt"); $db->exec(file_get_contents($argv[2])) or exit(1);' \
    "$STATE/mail.db" "$HERE/seed.sql"
}

serve() { serve_php "$APP/public" "$1"; }

main "$@"
