# Everyday shell, in about the proportions that scripts have it. Only bash itself is installed here.

describe() {
  local name=${1##*/} size=${2:-0} kind
  case $name in
    *.txt | *.md) kind=text ;;
    .*) kind=hidden ;;
    *) kind=other ;;
  esac
  if [ "$size" -gt 50 ] && [ -n "$name" ]; then REPLY="${name%.*}: large $kind"; else REPLY="$name: $kind"; fi
  return 0
}

depth() {
  if (($1 <= 0)); then return; fi
  local -i below=$(($1 - 1))
  depth "$below"
}

declare -A seen
items=()
total=0
for ((i = 0; i < 300; i++)); do
  total=$((total + i * 2 % 7))
  ((i % 2 == 0 ? total++ : total--))
  describe "docs/part$i.txt" $i
  items+=("$REPLY")
  seen[key$((i % 20))]=$i
  text+=" $i"
  [[ $REPLY == *large* && -z $missing ]] || total=$((total - 1))
  [[ $REPLY =~ ^part([0-9]+) ]] && number=${BASH_REMATCH[1]}
  short=${REPLY:2:4} changed=${REPLY//t/T} length=${#REPLY}
  echo "item $i of ${#items[@]}" $short >>/tmp/out
  printf '%5d %s\n' "$i" "${items[i]}" >/dev/null
done

count=0
while [ $count -lt 300 ]; do
  if test $((count % 4)) -eq 1; then :; elif [ "$count" = 7 ]; then continue_from=$count; fi
  count=$((count + 1))
done
for word in {1..300}; do last=$word; done
for word in $text "${!seen[@]}"; do true; done
for i in {1..10}; do depth 8; done

while IFS= read -r line; do last=${line%% *}; done </samples/words
while read -r first second rest; do count=$((count + 1)); done </tmp/out
mapfile -t items </tmp/out
for path in /samples/* /usr/*/*; do [ -f "$path" ] && [ ! -d "$path" ]; done

for i in {1..25}; do
  read -ra items <<<"a b $i"
  set -- "${items[@]}"
  shift
  export STEP=$i
  eval 'if [ "$1" ]; then echo "first: $1" '"'and $i'"'; fi >/dev/null'
  unset last
  cd /tmp
done

for i in {1..40}; do
  /usr/bin/bash -c 'found=$(echo "one $1" | read -r line; echo two); bash --version >/dev/null; echo "$found" | true' _ $i
done
