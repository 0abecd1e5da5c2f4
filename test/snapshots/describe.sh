# Prints what make.sh decides about the tree.
export LC_ALL=C TZ=UTC
cd tree
for name in * a/* a/b/* a/b/c/*; do
  stat -c '%N %A %y' "$name"
  if [[ -f $name ]]; then stat -c '%s %h' "$name"; cksum <"$name"; fi
done
[[ plain -ef a/b/c/linked ]] && a/script
