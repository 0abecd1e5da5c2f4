import { Sandbox } from 'hermitsh';

/** Mounts a folder of the origin's private file system, runs each script in turn, and reads the folder back. */
export async function runOnHandle(scripts: string[]) {
  const top = await navigator.storage.getDirectory();
  const folder = await top.getDirectoryHandle('project', { create: true });
  await new Response('one\n').body.pipeTo(await (await folder.getFileHandle('a', { create: true })).createWritable());
  await using sandbox = await Sandbox.create({
    mounts: { '/m': { fs: top, root: 'project', writable: true } },
    cwd: '/m',
  });
  const outputs = [];
  for (const script of scripts)
    outputs.push(await sandbox.exec(script).then(({ stdout, stderr }) => stdout + stderr, String));
  const read = async (handle) => {
    if (handle.kind === 'file') return (await handle.getFile()).text();
    const members = await Array.fromAsync(handle.values(), async (member) => [member.name, await read(member)]);
    return Object.fromEntries(members);
  };
  return { outputs, files: await read(folder) };
}
