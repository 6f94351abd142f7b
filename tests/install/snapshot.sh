#!/bin/bash
# usage: snapshot.sh FOLDER
# Makes a git repository with one commit, of the working tree as it is.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")/../..
mkdir "$1"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar --create --null --ignore-failed-read --directory="$root" --files-from=- |
  tar --extract --directory="$1"
git -C "$1" init --quiet
git -C "$1" add --all
git -C "$1" -c user.name=test -c user.email= commit --quiet --message=snapshot
