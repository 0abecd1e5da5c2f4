#!/bin/bash
failed=0
check() {
  got=$(bash slug.sh "$1")
  if [ "$got" = "$2" ]; then echo "ok: $1"; else echo "FAILED: $1 gave $got"; failed=1; fi
}
check 'Hermit Crabs' hermit-crabs
check 'Top 10 Shells' top-10-shells
check 'Crabs, shells & sand' crabs-shells-sand
exit $failed
