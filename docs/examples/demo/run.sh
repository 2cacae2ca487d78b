#!/bin/sh
# Profiles the demo on a Radeon if one is ready, and otherwise on the simulated one.
# Usage: run.sh BUILD_FOLDER [DEVICE]
set -eu

build=$1
device=${2:-}
gpucounter=$build/bin/gpucounter
recording=$build/examples/demo.data
metrics=Wavefronts,FetchSize,WriteSize,L2RequestsPerInst,LDSConflictsPerInst,VALUUtilization

if [ -z "$device" ] && ! "$gpucounter" stat -e Wavefronts -- true >/dev/null 2>&1; then
    device=sim:gfx900
    echo "No Radeon is ready for counters ('$gpucounter doctor' says why), so this runs on"
    echo "the simulated one, $device. Its counts follow from what the kernels do; it has no timing."
    echo
fi

show() {
    printf '$ %s\n' "$*"
    "$@"
}
show "$gpucounter" record ${device:+--device "$device"} -e "$metrics" -o "$recording" -- \
    "$build/examples/demo" "$(dirname "$0")/kernels.cl"
echo
show "$gpucounter" report --dispatches "$recording"
