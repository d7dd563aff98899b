#!/usr/bin/env bash
# Builds cudaspy, shows it finding the bug in the forest demo, and then shows the fixed demo.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/requirements.sh
source tests/requirements.sh
(($# == 0)) || die "takes no arguments"

require_build_tools
echo "Building..."
[[ -e build/CMakeCache.txt ]] || quietly build/demo.log cmake -S . -B build -DBUILD_TESTING=OFF
quietly build/demo.log cmake -S . -B build -DCUDASPY_DEMOS=ON
quietly build/demo.log cmake --build build -j "$(nproc)" --target cudaspy cudaspy_shim forest forest_simulated

forest=build/demo/forest
label=
status=0
probe=$($forest --query cached --trees 1 2>&1) || status=$?
if ((status == 77)); then
    forest=build/demo/forest_simulated
    label=" (simulated)"
    echo "No GPU here, so all that follows is simulated: a stand-in runtime replays the costs of"
    echo "CUDA 12, and the CPU reference grows the trees."
elif ((status != 0)); then
    die "$probe"
fi

# show MODE runs the demo under the shim, and leaves its training time in $seconds.
show() {
    printf '\n$ LD_PRELOAD=build/lib/libcudaspy.so %s --query %s\n' "$forest" "$1"
    LD_PRELOAD=build/lib/libcudaspy.so $forest --query "$1" | tee build/demo.log
    seconds=$(awk '/^trained in/ { print $3 }' build/demo.log)
}

slow=properties
show $slow
if [[ -z $label && ! $probe =~ CUDA\ 1[12]\. ]]; then
    echo
    echo "That was cheap: CUDA 13 dropped the slow fields from cudaDeviceProp. The same source is slow"
    echo "when it is built with CUDA 12, hence the warning. The clock rate is as slow as ever:"
    slow=clock-rate
    show $slow
fi
slow_seconds=$seconds
show attribute
awk -v slow="$slow_seconds" -v fixed="$seconds" -v mode=$slow -v label="$label" 'BEGIN {
    printf "\nSpeed-up from %s to attribute: %.1fx%s\n", mode, slow / fixed, label }'
