import type { Sandbox } from 'hermitsh';
import { byId, complain, make, notify } from './dom.ts';
import { display, folderOf, fromText, join, nameOf, type RawPath, toBytes, toText } from './paths.ts';
import type { FileTree } from './tree.ts';

/** The browser must have begun the download by then. */
const DOWNLOAD_URL_MS = 60_000;

type Upload = File | FileSystemEntry;

async function archive(sandbox: Sandbox, folder: RawPath): Promise<Blob> {
  const tar = await sandbox.spawn('tar', ['-czf', '-', '-C', toText(folderOf(folder)), `./${toText(nameOf(folder))}`]);
  const [packed, warnings, { exitCode }] = await Promise.all([
    tar.stdout().then((reader) => new Response(reader.bytes()).blob()),
    tar.stderr().then((reader) => new Response(reader.bytes()).text()),
    tar.wait(),
  ]);
  if (exitCode !== 0) complain(`The archive may be incomplete. ${warnings.split('\n')[0]}`);
  return packed;
}

/** A folder comes as a .tar.gz. */
export async function download(sandbox: Sandbox, path: RawPath): Promise<void> {
  if (path === '/') throw new Error('Select a file or a folder to download.');
  const stats = await sandbox.fs.stat(toBytes(path));
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${display(path)} is neither a file nor a folder.`);
  const content = stats.isFile() ? await sandbox.fs.readFile(toBytes(path)) : await archive(sandbox, path);
  const href = URL.createObjectURL(new Blob([content as BlobPart], { type: 'application/octet-stream' }));
  make('a', { href, download: toText(nameOf(path)) + (stats.isFile() ? '' : '.tar.gz') }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_MS);
}

async function* membersOf(folder: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = folder.createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    yield* batch;
  }
}

/** Nothing is overwritten: notes.txt becomes notes-2.txt if it must. Returns the path that was made. */
async function createBeside(
  folder: RawPath,
  name: string,
  create: (path: Uint8Array) => Promise<unknown>,
): Promise<RawPath> {
  for (let copy = 1; ; copy++) {
    const path = join(folder, fromText(copy === 1 ? name : name.replace(/(?<=.)(?=\.|$)/s, `-${copy}`)));
    try {
      await create(toBytes(path));
      return path;
    } catch (error) {
      if ((error as { code?: string }).code !== 'EEXIST') throw error;
    }
  }
}

async function add(sandbox: Sandbox, folder: RawPath, upload: Upload): Promise<RawPath> {
  if (upload instanceof File) {
    const bytes = new Uint8Array(await upload.arrayBuffer());
    return createBeside(folder, upload.name, (path) => sandbox.fs.writeFile(path, bytes, { flag: 'wx' }));
  }
  if (upload.isFile) {
    const file = await new Promise<File>((resolve, reject) => (upload as FileSystemFileEntry).file(resolve, reject));
    return add(sandbox, folder, file);
  }
  const made = await createBeside(folder, upload.name, (path) => sandbox.fs.mkdir(path));
  for await (const member of membersOf(upload as FileSystemDirectoryEntry)) await add(sandbox, made, member);
  return made;
}

/** Files come in by the button or by a drop, and leave by the other button. */
export function offerTransfers(sandbox: Sandbox, tree: FileTree): void {
  const addAll = async (folder: RawPath, uploads: readonly Upload[]): Promise<void> => {
    const made: RawPath[] = [];
    for (const upload of uploads) await add(sandbox, folder, upload).then((path) => made.push(path), complain);
    if (made.length === 0) return;
    tree.expand(folder);
    notify(`Added ${made.length === 1 ? display(made[0]) : `${made.length} items to ${display(folder)}`}`);
  };
  const chooser = byId<HTMLInputElement>('chooser');
  byId('upload').onclick = (): void => chooser.click();
  byId('download').onclick = (): void => void download(sandbox, tree.selection).catch(complain);
  chooser.onchange = (): void => {
    void addAll(tree.folderAt(), [...(chooser.files ?? [])]);
    chooser.value = '';
  };

  const markTarget = (dropping: boolean, row?: HTMLElement): void => {
    document.body.classList.toggle('dropping', dropping);
    document.querySelector('.row.target')?.classList.remove('target');
    row?.classList.add('target');
  };
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    markTarget(true, tree.rowAt(event.target));
  });
  addEventListener('dragleave', () => markTarget(false));
  addEventListener('drop', (event) => {
    markTarget(false);
    const items = [...(event.dataTransfer?.items ?? [])];
    // What is not on disk, such as an image dragged from another page, has no entry.
    const uploads = items.flatMap((item): Upload | [] => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? entry : (item.getAsFile() ?? []);
    });
    if (uploads.length === 0) return;
    event.preventDefault();
    const row = tree.rowAt(event.target);
    void addAll(row ? tree.folderAt(row) : tree.root, uploads);
  });
}
