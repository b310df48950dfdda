#!/usr/bin/env bash
# Debian's Fossil with the code, wiki and tickets of a weather station.
source "$(dirname "$0")/../lib.sh"
APT="php-cli php-sqlite3"
export USER=hana FOSSIL_HOME=$DATA PATH=$DATA/root/usr/bin:$PATH LD_LIBRARY_PATH=$DATA/root/lib/$(uname -m)-linux-gnu

commit() { # file, its new line, comment, options
  mkdir -p "$(dirname "$1")" && echo "$2" >>"$1" && fossil add "$1" && fossil commit --no-warnings -m "$3" "${@:4}"
}
page() { echo "$2" | fossil wiki create "$1" --mimetype markdown; }
ticket() { fossil ticket add title "$1" type "$2" status "$3" severity Minor priority Medium resolution Open icomment "$4"; }

build() {
  unpack_debs fossil libfuse2
  install -D "$HERE/holds.php" ext/holds
  fossil init --project-name 'Weather station' --admin-user hana "$STATE/station.fossil"
  mkdir checkout && cd checkout && fossil open "$STATE/station.fossil"
  fossil user password hana north-wind-73
  fossil user new ivan 'Ivan Roth' south-wind-74 && fossil user capabilities ivan v
  fossil user new julia 'Julia Sand' south-wind-75 && fossil user capabilities julia u
  commit README.md 'Logs wind, rain and temperature.' 'Describe the project'
  commit src/sensors/rain.c 'int tips;' 'Count tips of the rain gauge'
  commit src/sensors/wind.c 'int turns;' 'Read the anemometer' --tag version-1.0
  commit src/display.c 'int rows;' 'Draw readings on the screen'
  commit docs/wiring.txt 'Red goes to pin 4.' 'Explain the wiring'
  commit src/solar.c 'int volts;' 'Try charging from a panel' --branch solar-power
  page 'Weather station' 'A small station for the garden. See the [parts list](/wiki?name=Parts+list).'
  page 'Parts list' 'One gauge, one vane and a mast.'
  page 'Calibration' 'Pour 100 ml through the gauge.'
  page 'Meeting notes' 'Nothing planned.'
  ticket 'Rain total resets at noon' Code_Defect Open 'It should reset at midnight.'
  ticket 'Show a frost warning' Feature_Request Open 'Below two degrees.'
  ticket 'Wiring diagram is out of date' Documentation Open 'Pin 4 has moved.'
  ticket 'Screen flickers in the cold' Code_Defect Closed 'A loose cable.'
  fossil close
}

serve() { exec fossil server --localhost --nojail --nocompress --extroot "$DATA/ext" --port "$1" "$STATE/station.fossil"; }

main "$@"
