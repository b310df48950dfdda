# These apps use the suite's helpers too.
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
