#!/usr/bin/env bash
# Prints what the shim adds to a call: tests/bench/run.sh [BENCHMARK SHIM]
set -euo pipefail
root=$(dirname "$0")/../..
benchmark=${1:-$root/build/tests/call_cost}
shim=${2:-$root/build/lib/libcudaspy.so}
[[ -x $benchmark ]] || {
    echo "$benchmark is missing; run tests/run.sh first" >&2
    exit 2
}
printf '%-30s %9s %9s %9s\n' "ns per call" bare cudaspy added
# In turn, so that a drifting clock rate touches both alike; the middle one of five counts.
for _ in 1 2 3 4 5; do
    "$benchmark"
    CUDASPY_REPORT=off LD_PRELOAD=$shim "$benchmark" | sed 's/^/shim:/'
done | sort -k1,1 -k2,2n | awk '
    ++seen[$1] == 3 { median[$1] = $2 }
    END { for (name in median) if (name !~ /^shim:/)
        printf "%-30s %9.1f %9.1f %9.1f\n", name, median[name], median["shim:" name], median["shim:" name] - median[name] }' |
    sort
