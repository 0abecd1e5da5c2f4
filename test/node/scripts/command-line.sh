node -p '6 * 7'
node -e 'console.log(process.argv.slice(1))' -- a -b
echo 'console.log("stdin", process.argv.length)' | node
echo 'import { sep } from "node:path"; console.log(sep, await 1)' | node --input-type=module
printf '#!/usr/bin/env node\nconsole.log(process.argv.slice(2), require.main === module, __filename)' > tool
chmod +x tool && ./tool 'x y'
echo 'globalThis.early = 1' > early.js && node -r ./early.js -p early
echo 'globalThis.early = 2' > early.mjs && node --import ./early.mjs -p early
printf 'A=1\nB="x y" # note\n' > vars && node --env-file=vars -p 'process.env.A + process.env.B'
for code in 'process.exit(3)' 'process.exitCode = 4' 'throw new Error("x")' 'Promise.reject(1)' 'setTimeout(() => x.y)' '('; do
  node -e "$code" 2> /dev/null
  echo "$code: $?"
done
echo 'await new Promise(() => {})' > stuck.mjs && node stuck.mjs 2> /dev/null; echo "stuck: $?"
echo 'import x from "absent"; x(' > bad.mjs && node --check bad.mjs 2> /dev/null; echo "check: $?"
echo 'import x from "absent"; x()' > good.mjs && node --check good.mjs; echo "check: $?"
node --absent 2> /dev/null; echo "option: $?"
node absent.js 2>&1 | grep -o "Error: Cannot find module '.*'"
node -e 'for (let i = 0; i < 1e4; i++) console.log(i)' | head -n 1
printf 'a\xff\0b' | node -e 'process.stdin.pipe(process.stdout)' | od -An -tx1
node -e 'process.on("SIGTERM", (s) => { console.log(s); process.exit(5) }); setInterval(() => {}, 1e3); process.kill(process.pid)'; echo $?
timeout 0.5 node -e 'for (;;);'; echo "loop: $?"
