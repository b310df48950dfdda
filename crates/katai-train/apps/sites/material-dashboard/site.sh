#!/usr/bin/env bash
source "$(dirname "$0")/../lib.sh"
FILES=package
STARTS="/examples/dashboard.html"

build() { unpack_npm material-dashboard-dark-edition@2.1.0; }

site "$@"
