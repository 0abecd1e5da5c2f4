import type { Sandbox } from 'hermitsh';
import { byId, complain, make, notify } from './dom.ts';
import { display, folderOf, fromText, join, nameOf, type RawPath, toBytes, toText } from './paths.ts';
import type { FileTree } from './tree.ts';

/** The browser must have begun the download by then. */
const DOWNLOAD_URL_MS = 60_000;

/** The endings of a name, such as .tar.gz or .min.js. The numbers of a version are not among them. */
const ENDINGS = /(?<=.)(\.\d*[a-z][a-z\d]*)*$/is;

/** The folder comes in hex escapes, since an argument must be text. tar would keep a link in place of what it leads to. */
const PACK = `printf -v folder %b "$1"; name=\${folder##*/}
cd -- "\${folder%/*}/" || exit
[[ -L $name ]] && name+=/.
exec tar -czf - --no-unquote "./$name"`;

/** A folder that was chosen, and not dropped, comes as a list of its files. */
interface ChosenFolder {
  readonly name: string;
  readonly files: readonly File[];
}

type Upload = File | FileSystemEntry | ChosenFolder;

async function archive(sandbox: Sandbox, folder: RawPath): Promise<Blob> {
  const escaped = [...toBytes(folder)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  const tar = await sandbox.spawn('bash', ['-c', PACK, 'tar', escaped], { cwd: '/' });
  const [packed, warnings, { exitCode }] = await Promise.all([
    tar.stdout().then((reader) => new Response(reader.bytes()).blob()),
    tar.stderr().then((reader) => new Response(reader.bytes()).text()),
    tar.wait(),
  ]);
  const [warning] = warnings.split('\n');
  if (packed.size === 0) throw new Error(`${display(folder)} could not be packed. ${warning}`);
  if (exitCode !== 0) complain(`The archive may be incomplete. ${warning}`);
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
    const path = join(folder, fromText(copy === 1 ? name : name.replace(ENDINGS, `-${copy}$&`)));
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
  if ('isFile' in upload && upload.isFile) {
    const file = await new Promise<File>((resolve, reject) => (upload as FileSystemFileEntry).file(resolve, reject));
    return add(sandbox, folder, file);
  }
  const made = await createBeside(folder, upload.name, (path) => sandbox.fs.mkdir(path));
  if (!('files' in upload)) {
    for await (const member of membersOf(upload as FileSystemDirectoryEntry)) await add(sandbox, made, member);
    return made;
  }
  for (const file of upload.files) {
    const place = folderOf(made + fromText(file.webkitRelativePath.slice(upload.name.length)));
    await sandbox.fs.mkdir(toBytes(place), { recursive: true });
    await add(sandbox, place, file);
  }
  return made;
}

/** Files come in by a button or by a drop, and leave by another button. */
export function offerTransfers(sandbox: Sandbox, tree: FileTree): void {
  const addAll = async (folder: RawPath, uploads: readonly Upload[]): Promise<void> => {
    const made: RawPath[] = [];
    for (const upload of uploads) await add(sandbox, folder, upload).then((path) => made.push(path), complain);
    if (made.length === 0) return;
    tree.expand(folder);
    notify(`Added ${made.length === 1 ? display(made[0]) : `${made.length} items to ${display(folder)}`}`);
  };
  const offerChoice = (button: string, input: string, uploadsOf: (files: File[]) => Upload[]): void => {
    const chooser = byId<HTMLInputElement>(input);
    byId(button).onclick = (): void => chooser.click();
    chooser.onchange = (): void => {
      if (chooser.files?.length) void addAll(tree.folderAt(), uploadsOf([...chooser.files]));
      chooser.value = '';
    };
  };
  offerChoice('upload', 'chooser', (files) => files);
  offerChoice('upload-folder', 'folder-chooser', (files) => [
    { name: files[0].webkitRelativePath.split('/')[0], files },
  ]);
  byId('download').onclick = (): void => void download(sandbox, tree.selection).catch(complain);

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
