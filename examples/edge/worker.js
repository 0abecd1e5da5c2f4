import { Sandbox } from 'hermitsh';
import gawk from 'hermitsh/programs/gawk';
import grep from 'hermitsh/programs/grep';

// $1 is the caller's text. It is an argument, so it is never run as code.
const PIPELINE = `grep --line-buffered -F -e "$1" | awk '{ print NR ": " toupper($0); fflush() }'`;

async function feed(body, stdin) {
  try {
    for await (const chunk of body) await stdin.write(chunk);
  } finally {
    await stdin.close();
  }
}

/** Answers with the lines of the request's body that hold ?find=TEXT, numbered and in capitals, as they arrive. */
export default {
  async fetch(request, _env, context) {
    if (!request.body) return new Response('POST some lines, and ?find=TEXT\n', { status: 400 });
    const find = new URL(request.url).searchParams.get('find') ?? '';
    if (find.includes('\0')) return new Response('find may not hold a NUL\n', { status: 400 });

    const sandbox = await Sandbox.create({ programs: { grep, gawk } });
    const pipeline = await sandbox.spawn('bash', ['-c', PIPELINE, 'bash', find], { timeoutMs: 25_000 });
    const output = (await pipeline.stdout()).bytes();
    const { readable, writable } = new TransformStream();
    const fed = feed(request.body, await pipeline.stdin());
    // The response outlives this function, so `await using` would end the sandbox too soon.
    context.waitUntil(Promise.allSettled([fed, output.pipeTo(writable)]).then(() => sandbox.dispose()));
    return new Response(readable, { headers: { 'content-type': 'text/plain; charset=utf-8' } });
  },
};
