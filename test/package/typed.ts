import { type ExecResult, Sandbox } from 'hermitsh';
import sed from 'hermitsh/programs/sed';

export { SimpleBox } from 'hermitsh/box';
export * as server from 'hermitsh/server';
export { execTool } from 'hermitsh/tools';
export { Topics } from 'hermitsh/topics';

let disposed = false;
{
  await using sandbox = await Sandbox.create({ programs: { sed } });
  sandbox.onDispose(() => {
    disposed = true;
  });
  const result: ExecResult<Uint8Array> = await sandbox.exec('echo hi', { encoding: 'bytes' });
  // @ts-expect-error: the types are not `any`.
  const wrong: string = result.stdout;
  console.log(wrong.length);
}
console.log(disposed);
