#!/bin/bash
# usage: package.sh LAYOUT FOLDER
# Makes a tarball and a Debian package in FOLDER, from what //tools/install:prefix builds.
set -euo pipefail
umask 022
layout=$1 folder=$2

version=$(sed -n 's/^Version: //p' "$layout/lib/pkgconfig/ingot.pc")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/root
"$(dirname "$0")/copy.sh" "$layout" "$root/usr"

"$(dirname "$0")/notices.sh" "$root/usr/share/doc/ingot/notices"

mkdir -p "$folder" "$root/DEBIAN"
tar --create --gzip --owner=0 --group=0 --file="$folder/ingot-$version-linux-x86_64.tar.gz" \
  --directory="$root" --transform="s,^usr,ingot-$version,S" usr

# Under /usr, Debian's zsh looks here instead.
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"

# The packages that hold the shared libraries which these files name.
needed_by() {
  objdump --private-headers "$@" | awk '$1 == "NEEDED" { print "*/x86_64-linux-gnu/" $2 }' |
    xargs dpkg --search | cut -d: -f1 | sort -u | paste -sd, | sed 's/,/, /g'
}

cat >"$root/DEBIAN/control" <<END
Package: ingot
Version: $version
Architecture: amd64
Maintainer: The Ingot project
Section: libdevel
Priority: optional
Depends: $(needed_by "$root"/usr/lib/libingot.so.* "$root/usr/bin/ingot"), libfmt-dev
Recommends: libopenblas0, libclang-cpp22, libclang-common-22-dev
Suggests: libfftw3-double3, libfftw3-single3, libclblast1, ocl-icd-libopencl1, libopenmpi-dev
Description: C++20 array library that JIT-compiles fused kernels
END
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$folder/ingot_${version}_amd64.deb" >/dev/null
echo "Packaged Ingot $version in $folder"
