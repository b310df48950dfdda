#!/usr/bin/env bash
# Debian's DokuWiki as the wiki of an allotment society, seeded from pages.txt.
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-xml"
WIKI=$DATA/root/usr/share/dokuwiki

add_user() { php -r 'echo "$argv[1]:", password_hash($argv[2], PASSWORD_BCRYPT, ["cost" => 4]), ":$argv[3]:$argv[1]@example.org:$argv[4]\n";' "$@"; }

build() {
  unpack_debs dokuwiki libjs-jquery libjs-jquery-cookie libjs-jquery-ui libphp-simplepie php-geshi php-phpseclib
  # Debian's copy names system paths; point them at the unpacked tree and at this run's state.
  sed -i "s#'/usr/share/#'$DATA/root/usr/share/#" "$WIKI"/{lib/exe,inc,vendor/composer}/*.php
  sed -i "s#'/etc/dokuwiki/'#getenv('STATE') . '/conf/'#" "$WIKI/inc/preload.php"
  ln -s ../../../usr/share/dokuwiki/vendor root/var/lib/dokuwiki/vendor
  rm -r root/var/lib/dokuwiki/lib/plugins/{extension,popularity} # they call dokuwiki.org
  cp "$HERE/state.php" "$WIKI/_state.php"

  cp -r root/etc/dokuwiki "$STATE/conf"
  cp -r root/var/lib/dokuwiki/data "$STATE/data"
  cd "$STATE"
  rm conf/{acl,users}.auth.php
  cp "$HERE/local.php" conf/
  echo "<?php \$conf['savedir'] = getenv('STATE') . '/data';" >conf/local.protected.php
  printf '*\t@ALL\t1\n*\t@user\t8\n' >conf/acl.auth.php
  {
    add_user warden runner-bean-58 'Ruth Hall' admin,user
    add_user omar sweet-pea-31 'Omar Khan' user
    add_user lucy sweet-pea-32 'Lucy Chen' user,committee
    add_user pete sweet-pea-33 'Peter Novak' user
    add_user tempuser sweet-pea-34 'Temporary Account' user
  } >conf/users.auth.php
  mkdir -p data/pages/{growing/fruit,growing/vegetables,society/minutes}
  awk '/^@@ /{ file = "data/pages/" $2 ".txt"; next } { print > file }' "$HERE/pages.txt"
  php "$WIKI/bin/indexer.php" -q
}

serve() { serve_php "$WIKI" "$1"; }

main "$@"
