#!/bin/busybox sh
# shellcheck shell=dash
# The initramfs: lays a writable layer over the host's files and hands over to session.sh, with output on
# the second serial port.
set -e
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
exec </dev/null >/dev/ttyS1 2>&1
stty -F /dev/ttyS1 -onlcr

# share TAG FOLDER OPTIONS
share() {
    mkdir -p "$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

for module in /modules/*.ko; do
    [ ! -e "$module" ] || insmod "$module"
done
share host /host ro,cache=loose
mkdir /layer /guest
mount -t tmpfs layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /guest

cd /guest
mount -t proc proc proc
mount -t sysfs sys sys
mount -t debugfs debug sys/kernel/debug
mount -t devtmpfs dev dev
mkdir dev/shm dev/pts
mount -t devpts pts dev/pts
ln -s /proc/self/fd dev/fd
for folder in dev/shm tmp run; do
    mount -t tmpfs tmp "$folder"
done
# These have paths of their own, since the host's may lie under /tmp or a private home.
for tag in source build kernel; do
    share "$tag" "run/$tag" ro,cache=loose
done
share out run/out cache=mmap

# Not a chroot: the kernel opens amdgpu's BTF from its own threads, which see this process's root.
export PATH=/run/build/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp
exec /bin/busybox switch_root /guest /bin/bash /run/source/tests/qemu/session.sh
