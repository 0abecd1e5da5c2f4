import { type ByteString, encodeText } from '../../base/bytes.ts';
import { ROOT_ID, USER_ID } from '../credentials.ts';
import { FileData } from '../file-data.ts';
import { Inode, S_IFCHR, S_IFDIR, S_IFLNK, S_IFREG, S_IFSOCK, type Source, type Timestamp } from '../inode.ts';
import { FIRST_USER_INO, ROOT_INO } from '../volume.ts';
import { GROUP_FILE, HOME, PASSWD_FILE, SUDOERS_FILE } from './accounts.ts';
import { programFile } from './program-file.ts';

export const HOSTNAME = 'hermitsh';

/** Linux's numbers for the devices in /dev. */
export const Device = {
  null: 0x103,
  zero: 0x105,
  full: 0x107,
  random: 0x108,
  urandom: 0x109,
  tty: 0x500,
  ptmx: 0x502,
} as const;

/** Marks the socket through which programs reach the host's fetch, wherever root moves it. */
export const GATEWAY_DEVICE = 0xaf0;

/** What a stand-in replaces is kept at its own path below this. */
export const REPLACED_FOLDER = '/usr/lib/replaced';

export const isInSystemBin = (path: ByteString): boolean => /^\/usr(\/local)?\/s?bin\/[^/]+$/.test(path);

/** What programs add to the image, by absolute path. Plain data. */
export interface Installation {
  /** A stand-in leaves what it replaces within reach. With no name, it hides that. */
  readonly programs: readonly (readonly [path: ByteString, program: ByteString, kind?: 'standIn'])[];
  readonly links: readonly (readonly [path: ByteString, target: ByteString])[];
  /** Files and folders that are loaded on first use. */
  readonly assets: readonly (readonly [path: ByteString, mode: number, source: Source])[];
}

/** One member of a folder that was loaded from its source. Its path is relative to that folder. */
export interface LoadedEntry {
  readonly path: ByteString;
  readonly mode: number;
  readonly bytes?: Uint8Array;
  readonly target?: ByteString;
  readonly source?: Source;
  readonly mtime?: Timestamp;
}

export const BUILD_TIME: Timestamp = { sec: 1_700_000_000, nsec: 0 };
/** From here on, the lazy folders take turns at numbering their members, so the order of loading does not show. */
export const FIRST_LAZY_INO = 2 ** 16;

const within = (folder: string, names: string): [string][] => names.split(' ').map((name) => [`${folder}/${name}`]);

const FOLDERS: readonly (readonly [path: string, mode?: number, uid?: number])[] = [
  ['/dev'],
  ['/dev/pts'],
  ['/dev/shm', 0o1777],
  ['/etc'],
  ...within('/etc', 'default opt profile.d sudoers.d'),
  ['/home'],
  [HOME, 0o755, USER_ID],
  ['/media'],
  ['/mnt'],
  ['/opt'],
  ['/proc', 0o555],
  ['/root', 0o700],
  ['/run/lock', 0o1777],
  ['/srv'],
  ['/tmp', 0o1777],
  ['/usr'],
  ['/usr/bin'],
  ['/usr/lib'],
  ...within('/usr', 'include sbin share src'),
  ...within('/usr/local', 'bin etc include lib sbin share share/man src'),
  ...within('/var', 'backups cache lib local log mail opt spool'),
  ['/var/tmp', 0o1777],
];

const AUTHORITY = '/proc/gateway/authority.pem';

const LINKS: Readonly<Record<string, string>> = {
  '/bin': 'usr/bin',
  '/lib': 'usr/lib',
  '/sbin': 'usr/sbin',
  '/dev/fd': '/proc/self/fd',
  '/dev/stdin': '/proc/self/fd/0',
  '/dev/stdout': '/proc/self/fd/1',
  '/dev/stderr': '/proc/self/fd/2',
  '/var/lock': '/run/lock',
  '/var/run': '/run',
  '/etc/mtab': '../proc/self/mounts',
  '/etc/ssl/certs/ca-certificates.crt': AUTHORITY,
  // OpenSSL looks for an authority under the hash of its name.
  '/etc/ssl/certs/31363972.0': AUTHORITY,
  '/usr/lib/ssl/cert.pem': '/etc/ssl/certs/ca-certificates.crt',
  '/usr/lib/ssl/certs': '/etc/ssl/certs',
};

const SUDOERS = '/etc/sudoers';
/** The one set-user-ID program. It goes by the program and not the path, so that a stand-in gains nothing. */
const SUDO = 'sudo/sudo.wasm';

const TEXT_FILES: Readonly<Record<string, string>> = {
  '/etc/passwd': PASSWD_FILE,
  '/etc/group': GROUP_FILE,
  [SUDOERS]: SUDOERS_FILE,
  '/etc/bash.bashrc': `[ -z "$PS1" ] && return
PS1='\\u@\\h:\\w\\$ '
if [ "$TERM" != dumb ]; then
  PS1='\\[\\e[1;32m\\]\\u@\\h\\[\\e[m\\]:\\[\\e[1;34m\\]\\w\\[\\e[m\\]\\$ '
  alias ls='ls --color=auto' grep='grep --color=auto'
fi
`,
  '/etc/profile': `[ "$PS1" ] && . /etc/bash.bashrc
for i in /etc/profile.d/*.sh; do [ -r "$i" ] && . "$i"; done
unset i
`,
  '/etc/hostname': `${HOSTNAME}\n`,
  '/etc/hosts': `127.0.0.1\tlocalhost\n127.0.1.1\t${HOSTNAME}\n::1\tip6-localhost ip6-loopback\n`,
  '/etc/os-release': 'PRETTY_NAME="hermitsh"\nNAME="hermitsh"\nID=hermitsh\nID_LIKE=debian\n',
  '/etc/protocols': 'ip\t0\tIP\ntcp\t6\tTCP\nudp\t17\tUDP\n',
  '/etc/services': 'http\t80/tcp\twww\nhttps\t443/tcp\nhttp-alt\t8080/tcp\twebcache\n',
  '/etc/shells': '/bin/sh\n/bin/bash\n/usr/bin/sh\n/usr/bin/bash\n',
  '/etc/timezone': 'Etc/UTC\n',
};

/** The files that every sandbox starts with. Sandboxes share one image, and only loading ever changes it. */
export class SystemImage {
  readonly inodes = new Map<number, Inode>();
  readonly nullDevice: Inode;
  /** Those among the sandbox's own files. They have no file here, and run in place of whatever is at their path. */
  readonly standIns: (readonly [path: ByteString, program: ByteString])[] = [];
  readonly #firstInoOfTree = new Map<number, number>();
  #nextIno = ROOT_INO;
  #inoStep = 1;
  #lastFolder: { readonly base: Inode; readonly path: ByteString; readonly inode: Inode } | undefined;
  #inoLimit = FIRST_LAZY_INO;

  constructor({ programs, links, assets }: Installation) {
    // The root is like /tmp, so that the user can make /app but not move /usr.
    const root = this.#newInode(S_IFDIR | 0o1777);
    root.parent = root.ino;
    for (const [path, mode = 0o755, uid = ROOT_ID] of FOLDERS) {
      Object.assign(this.#add(root, { path, mode: S_IFDIR | mode }), { uid, gid: uid });
    }
    for (const [name, rdev] of Object.entries(Device))
      this.#add(root, { path: `/dev/${name}`, mode: S_IFCHR | 0o666 }).rdev = rdev;
    this.#add(root, { path: '/dev/network', mode: S_IFSOCK | 0o666 }).rdev = GATEWAY_DEVICE;
    for (const [path, text] of Object.entries(TEXT_FILES))
      this.#add(root, { path, mode: S_IFREG | (path === SUDOERS ? 0o440 : 0o644), bytes: encodeText(text) });
    for (const [path, target] of [...Object.entries(LINKS), ...links])
      this.#add(root, { path, mode: S_IFLNK | 0o777, target });
    for (const [path, mode, source] of assets.toSorted(([a], [b]) => a.length - b.length)) {
      const inode = this.#add(root, { path, mode, source });
      if (!inode.isDirectory) continue;
      this.#firstInoOfTree.set(inode.ino, FIRST_LAZY_INO + this.#firstInoOfTree.size);
      // One means that its folders are not counted, as on btrfs. A count would change when it is loaded.
      inode.nlink = 1;
    }
    for (const [path, program, kind] of programs) {
      if (kind && !isInSystemBin(path)) {
        this.standIns.push([path, program]);
        continue;
      }
      if (kind) this.#setAside(root, path, program !== '');
      if (program)
        this.#add(root, { path, mode: S_IFREG | (program === SUDO ? 0o4755 : 0o755), bytes: programFile(program) });
    }
    this.#inoStep = this.#firstInoOfTree.size;
    this.#inoLimit = FIRST_USER_INO;
    this.nullDevice = this.at('/dev/null');
  }

  /** The inode at an absolute path that has no links in it. */
  at(path: ByteString): Inode {
    const step = (inode: Inode, name: ByteString): Inode =>
      this.inodes.get(inode.entries?.get(name) as number) as Inode;
    return path
      .split('/')
      .slice(1)
      .reduce(step, this.inodes.get(ROOT_INO) as Inode);
  }

  /** Completes an asset in place. `inode` may be a sandbox's own copy of the image's. */
  fill(inode: Inode, loaded: Uint8Array | readonly LoadedEntry[]): void {
    const original = this.inodes.get(inode.ino) as Inode;
    if (original.source) {
      original.source = undefined;
      this.#nextIno = this.#firstInoOfTree.get(inode.ino) ?? 0;
      if (loaded instanceof Uint8Array) original.data = FileData.of(loaded);
      else for (const entry of loaded) this.#add(original, entry);
    }
    if (inode === original) return;
    inode.source = undefined;
    inode.data = original.data?.clone();
    const shown = [...(original.entries ?? [])].filter(([name]) => !inode.hidden?.has(name));
    inode.entries &&= new Map([...shown, ...inode.entries]);
    inode.hidden = undefined;
  }

  #setAside(root: Inode, path: ByteString, isKept: boolean): void {
    const folder = path.slice(0, path.lastIndexOf('/'));
    const inode: Inode | undefined = this.at(path);
    if (!inode) return;
    this.at(folder).entries?.delete(inode.name);
    if (!isKept) return;
    const home = this.#add(root, { path: REPLACED_FOLDER + folder, mode: S_IFDIR | 0o755 });
    home.entries?.set(inode.name, inode.ino);
    inode.parent = home.ino;
    if (inode.type === S_IFLNK && !inode.target.startsWith('/')) inode.target = `${folder}/${inode.target}`;
  }

  #newInode(mode: number): Inode {
    if (this.#nextIno >= this.#inoLimit) throw new Error('the program packages have too many files');
    const inode = new Inode(this.#nextIno, mode, ROOT_ID, BUILD_TIME);
    this.#nextIno += this.#inoStep;
    this.inodes.set(inode.ino, inode);
    return inode;
  }

  /** Makes the folders on the way. A folder that is there already stays; anything else is replaced. */
  #add(base: Inode, { path, mode, bytes, target = '', source }: LoadedEntry): Inode {
    // An archive ends a folder's name with a slash.
    const end = path.endsWith('/') ? path.length - 1 : path.length;
    const start = path.lastIndexOf('/', end - 1) + 1;
    const inode = this.#member(this.#folder(base, path.slice(0, start)), path.slice(start, end), mode);
    if (bytes) inode.data = FileData.of(bytes);
    inode.target = target;
    inode.source ??= source;
    return inode;
  }

  /** Files come folder by folder, and every new process makes an image. */
  #folder(base: Inode, path: ByteString): Inode {
    if (this.#lastFolder?.base !== base || this.#lastFolder.path !== path) {
      const inode = path.split('/').reduce((parent, name) => this.#member(parent, name, S_IFDIR | 0o755), base);
      this.#lastFolder = { base, path, inode };
    }
    return this.#lastFolder.inode;
  }

  #member(directory: Inode, name: ByteString, mode: number): Inode {
    const known = name === '' || name === '.' ? directory : this.inodes.get(directory.entries?.get(name) ?? 0);
    if (known?.isDirectory) return known;
    const child = this.#newInode(mode);
    directory.entries?.set(name, child.ino);
    directory.countSubfolders(Number(child.isDirectory));
    child.parent = directory.ino;
    child.name = name;
    return child;
  }
}
