#!/usr/bin/env bash
# Installs the npm packages if they are missing or out of date, and builds whatever is.
# With --packages, that includes the optional ones in packages/. With --quick, it builds only what a first command needs.
set -euo pipefail
cd "$(dirname "$0")/.."
{
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts
  if [ "${1-}" = --quick ]; then npm run -s build:programs -- --quick; else npm run -s build:programs; fi
  npm run -s bundle
  [ "${1-}" != --packages ] || npm run -s build:packages
} >&2 </dev/null
