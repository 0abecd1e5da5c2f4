import { Sandbox } from 'hermitsh';
import { browserStore, browserStoreNames } from 'hermitsh/stores';

/** A folder that ignores case, as one from a picker does on macOS and Windows. It cannot move files. */
function ignoringCase(folder) {
  const spelt = async (name) =>
    (await Array.fromAsync(folder.keys())).find((other) => other.toLowerCase() === name.toLowerCase()) ?? name;
  return {
    kind: 'directory',
    keys: () => folder.keys(),
    getFileHandle: async (name, options) =>
      Object.assign(await folder.getFileHandle(await spelt(name), options), { move: undefined }),
    getDirectoryHandle: async (name, options) =>
      ignoringCase(await folder.getDirectoryHandle(await spelt(name), options)),
    removeEntry: async (name, options) => folder.removeEntry(await spelt(name), options),
  };
}

/** Mounts a folder of the origin's private file system, runs each script in turn, and reads the folder back. */
export async function runOnHandle(scripts: string[], writable: boolean, ignoresCase: boolean) {
  const top = await navigator.storage.getDirectory();
  const root = crypto.randomUUID();
  const folder = await top.getDirectoryHandle(root, { create: true });
  await new Response('one\n').body.pipeTo(await (await folder.getFileHandle('a', { create: true })).createWritable());
  const fs = ignoresCase ? ignoringCase(top) : top;
  await using sandbox = await Sandbox.create({ mounts: { '/m': { fs, root, writable } }, cwd: '/m' });
  const outputs = [];
  for (const script of scripts)
    outputs.push(await sandbox.exec(script).then(({ stdout, stderr }) => stdout + stderr, String));
  await sandbox.apply();
  const read = async (handle) => {
    if (handle.kind === 'file') return (await handle.getFile()).text();
    const members = await Array.fromAsync(handle.values(), async (member) => [member.name, await read(member)]);
    return Object.fromEntries(members);
  };
  return { outputs, files: await read(folder) };
}

export async function useStore() {
  const first = await Sandbox.create({ store: browserStore('notes') });
  await first.exec('echo kept > note');
  const second = await Sandbox.create({ store: browserStore('notes', { waitMs: 0 }) }).catch(({ code }) => code);
  await first.dispose();
  const again = await Sandbox.create({ store: browserStore('notes', { waitMs: 0 }) });
  const kept = (await again.exec('cat note')).stdout;
  await again.dispose();
  const names = await browserStoreNames();
  // The page is busy for longer than the store would wait for another tab.
  const erasing = browserStore('notes', { waitMs: 1 }).erase();
  for (const until = performance.now() + 20; performance.now() < until; );
  await erasing;
  return { second, kept, names, erased: await browserStoreNames() };
}
