#!/usr/bin/env bash
# Usage: module.sh KERNEL_FOLDER SOURCES OUTPUT.ko [KBUILD_VARIABLE...]
# Builds a module without BTF. Kbuild writes beside its sources, so it gets a copy of them: OUTPUT.d.
set -euo pipefail
kernel=$1 sources=$2 output=$3
shift 3
work=$(realpath -m "${output%.ko}.d")

mkdir -p "$work"
cp -pru "$sources/." "$work"
# Of the caller's flags only the job server may pass: V=1 and WERROR=1 mean other things to Kbuild.
MAKEFLAGS=$(grep -oE -e '-j[0-9]*|--jobserver[^ ]*' <<<"${MAKEFLAGS-}" | xargs || true) \
    make -s -C "$kernel/build" M="$work" CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-fno-var-tracking \
    UBSAN_SANITIZE=y "$@" modules
cp "$work"/*.ko "$output"
