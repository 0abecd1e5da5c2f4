#!/bin/bash
# The script that bench/bats.ts tests. It raises a version, notes that in CHANGES, and publishes it.
set -euo pipefail

die() {
  echo "bump: $*" >&2
  exit 1
}

next_version() {
  local major minor patch
  IFS=. read -r major minor patch <<< "$1"
  case $2 in
    major) echo "$((major + 1)).0.0" ;;
    minor) echo "$major.$((minor + 1)).0" ;;
    patch) echo "$major.$minor.$((patch + 1))" ;;
    *) die "no such part: $2" ;;
  esac
}

old=$(grep '^version=' project.conf | cut -d= -f2)
[[ $old =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || die "bad version: $old"
new=$(next_version "$old" "$1")
sed -i "s/^version=.*/version=$new/" project.conf
echo "$new $(date +%F)" >> CHANGES
publish "$new" || { sleep 1 && publish "$new"; } || die "cannot publish $new"
echo "$old -> $new"
