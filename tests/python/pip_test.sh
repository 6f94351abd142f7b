#!/bin/bash
# pip builds a wheel from a git URL, which then works in a clean environment with no checkout.
set -euxo pipefail

: "${INGOT_TEST_CACHES:?names the caches; tools/dev sets it}"
root=$(dirname "$(readlink -f tests/python/pip_test.sh)")/../..
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
export XDG_CACHE_HOME=$INGOT_TEST_CACHES PATH=$INGOT_TEST_PATH HOME=$work
unset INGOT_PYTHON LD_LIBRARY_PATH

"$root/tests/install/snapshot.sh" "$work/source"
cd "$work"
/usr/bin/python3 -m venv clean
clean/bin/pip wheel --quiet --no-index --find-links "$XDG_CACHE_HOME/ingot/python/wheels" "git+file://$work/source"
rm -rf source
clean/bin/pip install --quiet --no-index ./ingot-*.whl

[[ $(clean/bin/python -c 'import ingot; print(ingot.sum(ingot.sort(ingot.arange(5)) * 2))') == 20 ]]
[[ $(clean/bin/ingot run 'x * 2' x=21) == 42 ]]
[[ $(clean/bin/ingot --version) == "ingot $(clean/bin/pip show ingot | sed -n 's/^Version: //p')" ]]
clean/bin/ingot run 'x *' && exit 1
package=$(echo clean/lib/*/site-packages/ingot)
[[ -e $package/py.typed && -e $package/_core.pyi ]]
ldd "$package/_core.so" | grep 'ingot.libs/libsleef'
