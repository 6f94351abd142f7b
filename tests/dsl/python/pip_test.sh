#!/bin/bash
# pip builds a wheel from a git URL, which then works in a clean environment with no checkout.
set -euxo pipefail

source tests/tools/install/checkout.sh
unset INGOT_PYTHON LD_LIBRARY_PATH

cd "$work"
/usr/bin/python3 -m venv clean
clean/bin/pip wheel --quiet --no-index --find-links "$XDG_CACHE_HOME/ingot/python/wheels" "git+file://$work/ingot"
rm -rf ingot
clean/bin/pip install --quiet --no-index --find-links "$XDG_CACHE_HOME/ingot/python/wheels" ./ingot-*.whl

[[ $(clean/bin/python -c 'import ingot; print(ingot.sum(ingot.sort(ingot.arange(5)) * 2))') == 20 ]]
# LAPACK comes from the wheel that pip brought, and NVIDIA's libraries are looked for in theirs.
clean/bin/python - <<'END'
import ingot
assert ingot.linalg.solve(2 * ingot.eye(30), ingot.ones(30)).tolist() == [0.5] * 30
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "blas" in line or "lapack" in line}
assert loaded and all("scipy_openblas32" in path for path in loaded), loaded
END
folder=$(echo clean/lib/*/site-packages)/nvidia/cu13/lib
mkdir -p "$folder"
ln -s "$(readlink -f "$INGOT_TEST_NVRTC")" "$folder/libnvrtc.so.13"
CUDA_HOME=/nonexistent clean/bin/ingot dump 'x * 2' 'x=float32[8]' --target cuda --stage asm | grep '^.target'
[[ $(clean/bin/ingot run 'x * 2' x=21) == 42 ]]
[[ $(clean/bin/ingot --version) == "ingot $(clean/bin/pip show ingot | sed -n 's/^Version: //p')" ]]
clean/bin/ingot run 'x *' && exit 1
package=$(echo clean/lib/*/site-packages/ingot)
[[ -e $package/py.typed && -e $package/_core.pyi ]]
ldd "$package/_core.so" | grep 'ingot.libs/libzip'
