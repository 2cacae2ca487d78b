#!/usr/bin/env bash
# Usage: extract.sh KERNEL FOLDER
# Takes the BTF of an unpacked kernel and of its amdgpu.ko, and bpftool's reading of both as amdgpu.h.
set -euo pipefail
kernel=$1
folder=$2
PATH=$PATH:/usr/sbin:/sbin

mkdir -p "$folder"
cp "$kernel/vmlinux.btf" "$folder/vmlinux.btf"
xz -dcf "$kernel"/root/lib/modules/*/kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko* >"$folder/amdgpu.ko"
objcopy --dump-section .BTF="$folder/amdgpu.btf" "$folder/amdgpu.ko"
rm "$folder/amdgpu.ko"
bpftool --base-btf "$folder/vmlinux.btf" btf dump file "$folder/amdgpu.btf" format c >"$folder/amdgpu.h"
