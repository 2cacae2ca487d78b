#!/usr/bin/env bash
# Usage: initramfs.sh KERNEL_FOLDER OUTPUT
set -euo pipefail
kernel=$1
PATH=$PATH:/usr/sbin:/sbin
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT

mkdir "$tree"/{bin,dev,modules}
cp "$(command -v busybox)" "$tree/bin/"
cp "$(dirname "$0")/init.sh" "$tree/init"

# The debug kernel has all of these built in. The numbers keep the order of loading.
if [[ -d $kernel/root ]]; then
    number=10
    modprobe -d "$kernel/root" -S "$(<"$kernel/release")" -C /dev/null --show-depends -a \
        virtio_pci 9pnet_virtio 9p overlay drm | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do
            number=$((number + 1))
            xz -dcf "$module" >"$tree/modules/$number.ko"
        done
fi
(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$2"
