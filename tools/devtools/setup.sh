# shellcheck shell=bash
# Takes a fresh Debian 12 to one that can build and lint Ingot. Sourced by tools/dev.
# Every step is skipped when its result is already there.

: "${root:?}" "${cache:?}"

say() {
  echo "tools/dev: $*" >&2
}

die() {
  say "$@"
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

install_packages() {
  have dpkg-query || die "set-up needs Debian 12; the packages are listed in tools/packages.txt"
  local installed package missing=() sudo=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
  for package; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  [[ ${#missing[@]} != 0 ]] || return 0

  if [[ $EUID != 0 ]]; then
    have sudo || die "run as root, or install these packages first: ${missing[*]}"
    sudo=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 || say "could not update every package list; trying with those at hand"
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null ||
    die "could not install ${missing[*]}; LLVM 22 comes from the bookworm-security source"
}

# usage: install_from_conda NAME VERSION [FOLDER]
# Gives $cache/FOLDER, by default $cache/NAME, that program of conda-forge. Fails if it cannot be had.
install_from_conda() {
  local name=$1 version=$2 prefix=$cache/${3:-$1}
  [[ ! -x $prefix/bin/$name || -e $prefix.partial ]] || return 0
  have micromamba || return 1
  say "installing $name $version into $prefix"
  mkdir -p "$cache" && touch "$prefix.partial" && rm -rf "$prefix" &&
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "$name=$version" >&2 &&
    rm "$prefix.partial"
}

version_of_bazel() {
  env --chdir=/ "$1" --version 2>/dev/null | cut -d' ' -f2
}

# Sets $bazel and $bazel_version.
find_bazel() {
  if [[ -n ${INGOT_BAZEL:-} ]]; then
    bazel=$INGOT_BAZEL
  elif have bazel && [[ $(version_of_bazel bazel) == 7.* ]]; then
    bazel=bazel
  elif install_from_conda bazel 7.7.1; then
    bazel=$cache/bazel/bin/bazel
    # This is a script that passes on `$*`, which splits arguments at blanks.
    ! grep -q ' \$\*$' "$bazel" || sed --in-place 's/ \$\*$/ "$@"/' "$bazel"
  else
    install_packages bazel-bootstrap bazel-rules-java
    bazel=/usr/bin/bazel
  fi
  [[ $bazel != "$cache"/* ]] || export JAVA_HOME=$cache/bazel/lib/jvm
  # shellcheck disable=SC2034  # tools/dev reads it.
  bazel_version=$(version_of_bazel "$bazel") || die "cannot run Bazel as '$bazel'"
}

# Sets $nvrtc to the path of the NVRTC that the tests use: the system's, or NVIDIA's wheel.
find_nvrtc() {
  nvrtc=$(/sbin/ldconfig --print-cache | awk '$1 ~ /^libnvrtc\.so\.1[23]$/ && !n++ { print $NF }')
  [[ ! -e $nvrtc ]] || return 0
  local environment=$cache/nvrtc package=nvidia-cuda-nvrtc==13.0.88
  nvrtc=$environment/packages/nvidia/cu13/lib/libnvrtc.so.13
  [[ ! -e $nvrtc ]] || return 0
  say "installing NVRTC into $environment"
  /usr/bin/python3 -m venv --clear "$environment"
  "$environment/bin/pip" install --quiet --target "$environment/packages" "$package" >&2 ||
    die "could not install $package from PyPI"
}

# Prints the folder of the language model that the example is tested on, or nothing if it cannot be had.
find_model() {
  local folder=$cache/distilgpt2 fetch='import sys, huggingface_hub
huggingface_hub.hf_hub_download("distilbert/distilgpt2", "model.safetensors", local_dir=sys.argv[1])'
  if [[ ! -e $folder/model.safetensors ]]; then
    say "downloading distilgpt2 (350 MB) into $folder"
    timeout 300 "$cache/python/bin/python" -c "$fetch" "$folder" >/dev/null 2>&1 || return 0
  fi
  echo "$folder"
}

set_up_build() {
  local packages
  mapfile -t packages < <(grep -o '^[^# ]\+' "$root/tools/packages.txt")
  install_packages "${packages[@]}"
  find_bazel
}

# usage: install_requirements ENVIRONMENT FILE
install_requirements() {
  ! cmp --silent "$2" "$1/requirements.txt" || return 0
  say "installing the packages of $2 into $1"
  /usr/bin/python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet --requirement "$2" >&2 || die "could not install them from PyPI"
  cp "$2" "$1/requirements.txt"
}

# Exports $INGOT_PYTHON, the interpreter that the Python module is built for and tested on.
set_up_python() {
  local environment=$cache/python requirements=$root/tools/devtools/requirements.txt
  install_requirements "$environment" "$requirements"
  # What pip needs to build and install Ingot, so that the test of that downloads nothing.
  if [[ ! -d $environment/wheels ]]; then
    "$environment/bin/pip" download --quiet --dest "$environment/partial" --constraint "$requirements" \
      nanobind auditwheel patchelf wheel scipy-openblas32 >&2 || die "could not download the build's packages from PyPI"
    mv "$environment/partial" "$environment/wheels"
  fi
  export INGOT_PYTHON=${INGOT_PYTHON:-$environment/bin/python}
}

set_up_linters() {
  set_up_python
  # Debian has no buildifier. Without it, lint says which files went unchecked.
  have buildifier || install_from_conda buildifier 8.5.1 || true
  PATH=$cache/python/bin:$cache/buildifier/bin:$PATH
}

# The same for the benchmark, whose peers take gigabytes. An $INGOT_PYTHON must have them already.
set_up_peers() {
  [[ -z ${INGOT_PYTHON:-} ]] || return 0
  install_requirements "$cache/peers" "$root/tools/bench/python/requirements.txt"
  export INGOT_PYTHON=$cache/peers/bin/python
}

# The same for the pack, whose module is for the GPU machine's Python.
set_up_pack_python() {
  [[ -z ${INGOT_PYTHON:-} ]] || return 0
  install_from_conda python 3.12 pack-python ||
    die "set INGOT_PYTHON to a Python of the GPU machine's version that has nanobind"
  export INGOT_PYTHON=$cache/pack-python/bin/python
  "$INGOT_PYTHON" -m pip install --quiet --root-user-action=ignore \
    --constraint "$root/tools/devtools/requirements.txt" nanobind >&2 || die "could not install nanobind"
}
