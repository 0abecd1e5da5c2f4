import { Sandbox } from 'hermitsh';
import gawk from 'hermitsh/programs/gawk';
import grep from 'hermitsh/programs/grep';

// $1 is the caller's text. It is an argument, so it is never run as code. grep's 1 means only that nothing matched.
const PIPELINE = `set -o pipefail
  { grep --line-buffered -aF -e "$1" || (($? == 1)); } | awk '{ print NR ": " toupper($0); fflush() }'`;

async function feed(body, stdin) {
  for await (const chunk of body) await stdin.write(chunk);
  await stdin.close();
}

/** The status has gone by the time that the pipeline fails, so a failure breaks the response off. */
async function answer({ body, signal }, find, response) {
  await using sandbox = await Sandbox.create({ programs: { grep, gawk } });
  const pipeline = await sandbox.spawn('bash', ['-c', PIPELINE, 'bash', find], { signal, timeoutMs: 10_000 });
  const output = (await pipeline.stdout()).bytes();
  const errors = new Response((await pipeline.stderr()).bytes()).text();
  const succeeded = Promise.all([pipeline.wait(), errors]).then(([{ exitCode }, text]) => {
    if (exitCode !== 0) throw new Error(`the pipeline exited with ${exitCode}: ${text}`);
  });
  await Promise.all([feed(body, await pipeline.stdin()), output.pipeTo(response, { preventClose: true }), succeeded]);
  await response.close();
}

/** Answers with the lines of the request's body that hold ?find=TEXT, numbered and in capitals, as they arrive. */
export default {
  async fetch(request, _env, context) {
    if (!request.body) return new Response('POST some lines, and ?find=TEXT\n', { status: 400 });
    const find = new URL(request.url).searchParams.get('find') ?? '';
    if (find.includes('\0')) return new Response('find may not hold a NUL\n', { status: 400 });

    let stream;
    const { readable, writable } = new TransformStream({
      start(controller) {
        stream = controller;
      },
    });
    const fail = (error) => {
      console.error(error);
      stream.error(error);
    };
    // The response outlives this function.
    context.waitUntil(answer(request, find, writable).catch(fail));
    return new Response(readable, { headers: { 'content-type': 'text/plain; charset=utf-8' } });
  },
};
