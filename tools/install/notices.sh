#!/bin/bash
# usage: notices.sh FOLDER [--bundled]
# Copies the licences of the code that is inside Ingot's binaries, and with --bundled also of the
# shared libraries that a wheel carries.
set -euo pipefail

packages=(gcc-12-base llvm-22-dev libcli11-dev libfmt-dev libkissfft-dev libxbyak-dev nlohmann-json3-dev opencl-c-headers)
if [[ ${2:-} == --bundled ]]; then
  packages+=(libbz2-1.0 libexif-dev libhwy-dev libjpeg62-turbo libpng-dev libssl3)
  packages+=(libcsv-dev libxxhash-dev libzip-dev libzstd-dev)
  install -D --mode=644 --target-directory="$1" /usr/share/common-licenses/LGPL-2.1
fi
for package in "${packages[@]}"; do
  install -D --mode=644 "/usr/share/doc/$package/copyright" "$1/${package%-dev}"
done
install --mode=644 /usr/share/common-licenses/Apache-2.0 "$1"
