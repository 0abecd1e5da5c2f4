# The tree that every stored snapshot holds.
set -e
umask 022
mkdir -p tree/empty tree/a/b/c
cd tree
printf 'text\n' >plain
printf '\0\1\377\r\n\357\273\277' >binary
: >nothing
printf odd >$'new\nline \377\376 é'
printf long >"$(printf 'n%.0s' {1..255})"
printf '#!/bin/sh\necho ran\n' >a/script
ln plain a/b/c/linked
ln -s $'../nowhere/\377' dangling
ln -s a/b folder-link
mkfifo fifo
truncate -s 3M holes
printf end >>holes
chmod 4751 a/script
chmod 400 binary
chmod 1770 empty
touch -h -d @1234567890.123456789 * a/* a/b/*
touch -m -d @-86400.5 nothing
touch -m -d @8000000000 binary
