#!/usr/bin/env bash
# Usage: debug.sh KERNELS JOBS
# Builds Debian's 6.1 source with debug.config (KASAN, lockdep) into KERNELS/debug, laid out as stock.sh does.
# It takes a quarter of an hour of CPU, so an interrupted build goes on where it stopped.
set -euo pipefail
kernels=$(realpath -m "$1")
here=$(realpath "$(dirname "$0")")
# shellcheck source=packages.sh
source "$here/packages.sh"
out=$kernels/debug
unset MAKEFLAGS MAKELEVEL
# Only types are wanted of the debug information, and tracking variables is most of its cost.
kbuild=(make -s -C "$out/source" O="$out/build" -j"$2" KCFLAGS=-fno-var-tracking)

fetch_source() {
    refresh_lists
    rm -rf "$out"
    unpack "$out/package" linux-source-6.1
    tar -C "$out" -xf "$out/package/usr/src/linux-source-6.1.tar.xz"
    rm -r "$out/package"
    mv "$out/linux-source-6.1" "$out/source"
}

# Kconfig silently drops an option whose dependencies are not met.
configure() {
    local dropped
    "${kbuild[@]}" KCONFIG_ALLCONFIG="$here/debug.config" allnoconfig
    if dropped=$(grep '^CONFIG_' "$here/debug.config" | grep -vxFf "$out/build/.config"); then
        printf 'The kernel did not accept these lines of debug.config:\n%s\n' "$dropped" >&2
        exit 2
    fi
}

lock debug
[[ -e $out/release ]] && cmp -s "$here/debug.config" "$out/debug.config" && exit
[[ -d $out/source ]] || fetch_source
configure
"${kbuild[@]}" bzImage modules
ln -sf build/arch/x86/boot/bzImage "$out/vmlinuz"
objcopy -O binary --only-section=.BTF "$out/build/vmlinux" "$out/vmlinux.btf"
cp "$here/debug.config" "$out/debug.config"
cp "$out/build/include/config/kernel.release" "$out/release"
