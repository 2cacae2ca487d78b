#!/usr/bin/env bash
# Usage: deb.sh BUILD VERSION   Packs what is built in BUILD into Debian packages in BUILD/deb.
set -euo pipefail
export GPUC_SOURCE=$PWD GPUC_BUILD=$1
version=$2
output=$GPUC_BUILD/deb
work=$output/work
umask 022

rm -rf "$output"
mkdir -p "$work"
cp -r packaging/debian "$work"
# The same commit gives the same packages.
released=$(git log -1 --format=%cD 2>/dev/null || date -R -r Makefile)
cat >"$work/debian/changelog" <<END
gpucounter ($version) unstable; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' packaging/debian/control)  $released
END

if ! (cd "$work" && MAKEFLAGS='' DEB_BUILD_OPTIONS=noautodbgsym dpkg-buildpackage --build=binary --no-sign) \
    >"$output/log" 2>&1; then
    cat "$output/log" >&2
    exit 2
fi
rm -rf "$work"
ls "$output"/*.deb
