#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
STARTS="/ /issue?@template=search /user"

build() {
  make_venv roundup==2.4.0
  local admin=(venv/bin/roundup-admin -i "$STATE/desk")
  "${admin[@]}" install classic anydbm tracker_web=http://127.0.0.1/,mail_domain=example.org,mail_host=127.0.0.1,mail_debug=/dev/null
  "${admin[@]}" initialise "$RANDOM$RANDOM$RANDOM"
  "${admin[@]}" set user2 roles=Admin,User # the anonymous visitor
  "${admin[@]}" <"$HERE/seed.txt"
}

serve() {
  sed -i "s#^web = .*#web = http://127.0.0.1:$1/#" "$STATE/desk/config.ini"
  exec "$DATA/venv/bin/python" "$HERE/desk.py" "$1"
}

site "$@"
