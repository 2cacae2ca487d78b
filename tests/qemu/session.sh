#!/usr/bin/env bash
# The guest's first process once it has its root: loads the modules, runs the command, powers off.
export GPUC_TEST_SOURCE=/run/source GPUC_TEST_BUILD=/run/build LD_LIBRARY_PATH=/run/build/lib
# /run/modules has amdgpu.ko, its variants, and gpucounter.ko.
mkdir /run/modules
ln -s "/run/build/vm/${SERIES:?}"/amdgpu*.ko /run/out/gpucounter.ko /run/modules
cd /tmp || exit

# Only the debug kernel has kmemleak. It reports an object that is over 5 s old and unreferenced in two scans.
check_leaks() {
    local kmemleak=/sys/kernel/debug/kmemleak
    [[ -e $kmemleak ]] || return 0
    rmmod gpucounter && sleep 6 && echo scan >$kmemleak && echo scan >$kmemleak && load || return
    ! grep '' $kmemleak
}

load() {
    insmod /run/modules/gpucounter.ko
}

insmod /run/modules/amdgpu.ko && load && bash /run/out/command.sh && check_leaks
echo $? >/run/out/status

/run/build/tests/guest-power-off
echo "power-off failed" >/run/out/status
busybox poweroff -f
