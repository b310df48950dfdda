#!/bin/sh
# Chromium that reaches no host but 127.0.0.1. A proxy would resolve names in its place.
exec chromium --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@"
