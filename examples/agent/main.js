// An agent mends ./project in a sandbox. Nothing reaches the disk until you have read the diff and agreed.
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { generateText, stepCountIs } from 'ai';
import { Sandbox } from 'hermitsh';
import { model } from './model.js';
import { toolsFor } from './tools.js';

async function confirm(question) {
  process.stdout.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y/i.test(value);
}

const sandbox = await Sandbox.create({
  mounts: { '/repo': { fs, root: 'project', exclude: ['.env'] } },
  cwd: '/repo',
  onExec: ({ file }) => file !== '/usr/bin/sudo' || 'This task does not need root.',
});
try {
  const { text } = await generateText({
    model,
    tools: toolsFor(sandbox, (output) => process.stdout.write(output)),
    prompt: 'Make test.sh pass, without changing it.',
    stopWhen: stepCountIs(20),
  });
  console.log(`\n${text}\n\n${await sandbox.diff()}`);
  // A patch cannot show everything, such as a change in .git.
  const changes = await sandbox.changes();
  for (const { kind, path } of changes) console.log(kind, path);
  if (changes.length > 0 && (await confirm('Apply?'))) {
    await sandbox.apply();
    console.log('Applied.');
  }
} finally {
  await sandbox.dispose();
}
