#!/bin/bash
# pip builds a wheel from a git URL, which then works in a clean environment with no checkout.
set -euxo pipefail

source tests/install/checkout.sh
unset INGOT_PYTHON LD_LIBRARY_PATH

cd "$work"
/usr/bin/python3 -m venv clean
clean/bin/pip wheel --quiet --no-index --find-links "$XDG_CACHE_HOME/ingot/python/wheels" "git+file://$work/ingot"
rm -rf ingot
clean/bin/pip install --quiet --no-index ./ingot-*.whl

[[ $(clean/bin/python -c 'import ingot; print(ingot.sum(ingot.sort(ingot.arange(5)) * 2))') == 20 ]]
[[ $(clean/bin/ingot run 'x * 2' x=21) == 42 ]]
[[ $(clean/bin/ingot --version) == "ingot $(clean/bin/pip show ingot | sed -n 's/^Version: //p')" ]]
clean/bin/ingot run 'x *' && exit 1
package=$(echo clean/lib/*/site-packages/ingot)
[[ -e $package/py.typed && -e $package/_core.pyi ]]
ldd "$package/_core.so" | grep 'ingot.libs/libsleef'
