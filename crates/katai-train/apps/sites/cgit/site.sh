#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
APT="git php-cli liblua5.1-0"

# Three repositories, each made of one folder of cgit's own package, a file a commit.
build() {
  unpack_debs cgit
  local folder file
  export GIT_{AUTHOR,COMMITTER}_NAME="Nora Quinn" GIT_{AUTHOR,COMMITTER}_EMAIL=nora@example.org
  for folder in lib/cgit/filters lib/cgit/filters/html-converters share/cgit; do
    (
      cp -r "root/usr/$folder" "$STATE" && cd "$STATE/${folder##*/}"
      git init -qb main
      echo "Files installed in /usr/$folder" >.git/description
      for file in *; do git add "$file" && git commit -qm "Add $file"; done
      git tag -am "First release" v1.0 HEAD~1
      git branch stable HEAD~2
    )
  done
  printf '%s\n' virtual-root=/ css=/cgit.css logo=/cgit.png enable-index-links=1 enable-log-filecount=1 enable-blame=1 \
    max-stats=year remove-suffix=1 "scan-path=$DATA/state" >cgitrc
}

serve() { CGIT_CONFIG=$DATA/cgitrc exec php -S "127.0.0.1:$1" -t "$DATA/root/usr/share/cgit" "$HERE/router.php"; }

site "$@"
