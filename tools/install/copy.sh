#!/bin/bash
# usage: copy.sh LAYOUT PREFIX
# Copies the folder that //tools/install:prefix builds into PREFIX. Bazel leaves every output
# read-only and executable and cannot hold a link, so modes and the linker's name are set here.
set -euo pipefail
layout=$1 prefix=$2

find -L "$layout/" -type f -printf '%P\n' | while read -r file; do
  mode=644
  [[ $file != bin/* && $file != *.so.* ]] || mode=755
  install -D --mode=$mode "$layout/$file" "$prefix/$file"
done
ln --symbolic --force "$(basename "$layout"/lib/libingot.so.*)" "$prefix/lib/libingot.so"
