import { jsonSchema, tool } from 'ai';
import { bashTool } from 'hermitsh/tools';

/** A shell, and a way to take back its last command: files, variables, working directory and running jobs. */
export function toolsFor(sandbox, show) {
  const bash = bashTool(sandbox, { session: 'agent', maxTimeoutMs: 30_000, onStdout: show, onStderr: show });
  const checkpoints = [];

  // A model may call several tools at once.
  let last = Promise.resolve();
  const inTurn =
    (execute) =>
    (...args) => {
      const result = last.then(() => execute(...args));
      last = result.catch(() => {});
      return result;
    };

  return {
    bash: {
      ...bash,
      execute: inTurn(async (input, options) => {
        show(`$ ${input.command}\n`);
        checkpoints.push(await sandbox.checkpoint());
        return bash.execute(input, options);
      }),
    },
    undo: tool({
      description: 'Takes back the last bash command that has not been taken back yet, with all that it did.',
      inputSchema: jsonSchema({ type: 'object', properties: {} }),
      execute: inTurn(async () => {
        const checkpoint = checkpoints.pop();
        if (!checkpoint) return 'There is nothing to undo.';
        show('(undo)\n');
        await sandbox.restore(checkpoint);
        await checkpoint.dispose();
        return 'Undone.';
      }),
    }),
  };
}
