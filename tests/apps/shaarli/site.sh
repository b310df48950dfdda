#!/usr/bin/env bash
# Debian's Shaarli as one person's bookmarks, seeded from bookmarks.txt.
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-xml php-mbstring php-intl"
APP=$DATA/root/usr/share/shaarli

build() {
  unpack_debs shaarli fonts-fork-awesome php-{arthurhoaro-web-thumbnailer,text-template,gettext-languages,psr-log} \
    php-{klogger,malkusch-lock,netscape-bookmark-parser,nikic-fast-route,oscarotero-gettext,parsedown,parsedown-extra} \
    php-{psr-container,pimple,psr-http-message,pubsubhubbub-publisher,slim}
  # Debian's copy names system paths; point them at the unpacked tree and at this run's state.
  { grep -rlZ /usr/share/ --include='*.php' root/usr/share/php "$APP" || true; } |
    xargs -0 sed -i "s#\(['\"]\)/usr/share/#\1$DATA/root/usr/share/#"
  sed -i "1a set_include_path('.:$DATA/root/usr/share/php');" "$APP/autoload.php"
  sed -i -E "s#'/var/(lib|cache)/shaarli/#STATE . '/#; /^namespace/a define('STATE', getenv('STATE'));" \
    "$APP/application/config/ConfigManager.php"
  # It would fetch each new bookmark's page, to read its title.
  sed -i '/^function get_http_response(/,/^) {/s/^) {/& return [["No network"], false];/' "$APP/application/http/HttpUtils.php"
  cp "$HERE/state.php" "$APP/_state.php"
  mkdir "$STATE"/{data,tmp,cache,pagecache}
  cd "$APP" && php "$HERE/seed.php"
}

serve() { serve_php "$APP" "$1"; }

main "$@"
