#!/usr/bin/env bash
# In the guest: makes the running kernel's headers look installed, as DKMS expects them.
set -euo pipefail
release=$(uname -r)
modules=/lib/modules/$release
[[ -e $modules/build ]] && exit

# The headers name the place where the host unpacked them. There they get a writable layer.
unpacked=$(sed -n 's|^include \(.*\)/root/usr/src/.*|\1|p' /run/kernel/build/Makefile)
mkdir -p "$unpacked" /run/headers/{upper,work} "$modules/kernel"
mount -t overlay -o lowerdir=/run/kernel,upperdir=/run/headers/upper,workdir=/run/headers/work headers "$unpacked"
ln -s "$unpacked/build" "$modules/build"
cp "/run/kernel/root/lib/modules/$release"/modules.{order,builtin,builtin.modinfo} "$modules"
