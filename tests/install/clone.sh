#!/usr/bin/env bash
# Installs what is committed from a clone, deletes the clone, and uses what is left.
source "$(dirname "$0")/common.sh"

quietly git clone --depth 1 "file://$PWD" "$scratch/clone"
quietly make -C "$scratch/clone" install PREFIX="$scratch/prefix"
rm -rf "$scratch/clone"
tests/install/use.sh "$scratch/prefix"
echo "install: a deleted clone's installation works"
