#!/usr/bin/env bash
# Usage: checkpatch.sh KERNELS
# Takes checkpatch.pl and its word lists from Debian's kernel source into KERNELS/checkpatch.
set -euo pipefail
kernels=$(realpath -m "$1")
# shellcheck source=packages.sh
source "$(dirname "$0")/packages.sh"
out=$kernels/checkpatch
source=linux-source-6.12

lock stock
[[ -e $out/checkpatch.pl ]] && exit
refresh_lists
rm -rf "$out"
unpack "$out/package" "$source"
tar -C "$out" -xf "$out/package/usr/src/$source.tar.xz" --strip-components=2 --touch \
    "$source"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
rm -r "$out/package"
