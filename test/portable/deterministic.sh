# Touches everything that differs from one run to the next on a real machine.
date +%s.%N
echo "$EPOCHREALTIME $RANDOM $SRANDOM $$"
head -c 16 /dev/urandom | od -An -tx1
cd "$(mktemp -d)" && pwd
for name in $(shuf -i 1-12); do echo "$name" >"file$name"; done
ln -s file1 link
mkfifo fifo
ls -fi
stat -c '%i %y %n' file1 /usr/bin/sed /usr/share/zoneinfo/Europe/Paris
for job in a b c; do
  for step in 1 2 3; do
    awk -v job=$job$step 'BEGIN { srand(); for (i = rand() * 20000; i > 0; i--); print job, PROCINFO["pid"] }'
  done | tee -a log &
done
wait
# More processes than some platforms have wasm instances for.
for sleeper in {1..25}; do { sleep "0.$RANDOM" && date "+$sleeper:%N"; } & done | tr '\n' ' '
# These read memory that they never wrote, after other programs have used it.
for round in {1..9}; do seq "$round"000 | sort -r | tac | shuf -n1 && shuf -i1-99 -n3 && seq 5 | sort -R; done | xargs
ulimit -u
df .
sleep 3600
TZ=Europe/Paris date
tar --sort=none -czf ~/all.tgz . && sha256sum ~/all.tgz
time jq -n now
