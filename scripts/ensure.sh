#!/usr/bin/env bash
# Gives a fresh clone what a script needs: the npm packages and, with --programs, the built programs.
# Unlike setup.sh, it leaves alone what is there.
set -euo pipefail
cd "$(dirname "$0")/.."
{
  # The npm that runs this passes on its own flags.
  [ -d node_modules/tsx ] || npm ci --ignore-scripts --no-dry-run --include=dev
  [ "${1-}" != --programs ] || [ -d dist/programs/bash ] || npm run -s build:programs
} >&2 </dev/null
