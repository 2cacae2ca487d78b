#!/usr/bin/env bash
# The guest's first process once it has its root: loads the modules, runs the command, powers off.
export GPUC_TEST_SOURCE=/run/source GPUC_TEST_BUILD=/run/build LD_LIBRARY_PATH=/run/build/lib
# /run/modules has amdgpu.ko, its variants, and gpucounter.ko.
mkdir /run/modules
ln -s "/run/build/vm/${SERIES:?}"/amdgpu*.ko /run/out/gpucounter.ko /run/modules
cd /tmp || exit

insmod /run/modules/amdgpu.ko && insmod /run/modules/gpucounter.ko && bash /run/out/command.sh
echo $? >/run/out/status

/run/build/tests/guest-power-off
echo "power-off failed" >/run/out/status
busybox poweroff -f
