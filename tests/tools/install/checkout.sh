# shellcheck shell=bash
# Sourced by tests that need a checkout of their own. Makes $work, which is removed at exit, and in
# $work/ingot a git repository with one commit, of the working tree at $root as it is.

: "${INGOT_TEST_CACHES:?names the caches; tools/dev sets it}"
root=$(dirname "$(readlink -f tests/tools/install/checkout.sh)")/../../..
work=$(mktemp -d)
export XDG_CACHE_HOME=$INGOT_TEST_CACHES PATH=$INGOT_TEST_PATH HOME=$work

remove_work() {
  chmod -R u+w "$work"
  rm -rf "$work"
}
trap remove_work EXIT

mkdir "$work/ingot"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar --create --null --ignore-failed-read --directory="$root" --files-from=- |
  tar --extract --directory="$work/ingot"
git -C "$work/ingot" init --quiet
git -C "$work/ingot" add --all
git -C "$work/ingot" -c user.name=test -c user.email= commit --quiet --message=snapshot
