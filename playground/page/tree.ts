import type { Sandbox, SandboxError, Stats } from 'hermitsh';
import { byId, coalesce, formatBytes, icon, make, messageOf } from './dom.ts';
import { display, folderOf, fromBytes, HOME, join, nameOf, type RawPath, toBytes, toText } from './paths.ts';

/** A folder shows this many names, and twice as many each time that its last row comes into sight. */
const FIRST_SHOWN = 500;
const REFRESH_PAUSE_MS = 100;

interface Entry {
  readonly path: RawPath;
  readonly depth: number;
  /** Absent in a row that only remarks on its folder. */
  readonly stats?: Stats;
  readonly remark?: string;
  /** The remark is that the folder has more. */
  readonly hasMore?: boolean;
}

const isHidden = (path: RawPath): boolean => nameOf(path).startsWith('.');

/** A folder's paths: folders first, then by their text, with hidden names last. */
async function membersOf({ fs }: Sandbox, folder: RawPath): Promise<RawPath[]> {
  // Only names as text come with their types.
  const [names, typed] = await Promise.all([
    fs.readdir(toBytes(folder), 'buffer'),
    fs.readdir(toBytes(folder), { withFileTypes: true }),
  ]);
  const folders = new Set(typed.filter((member) => member.isDirectory()).map(({ name }) => name));
  const members = names.map(fromBytes).map((name) => {
    const text = toText(name);
    return { name, text, rank: (folders.has(text) ? 0 : 1) + (isHidden(name) ? 2 : 0) };
  });
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  return members.sort((a, b) => a.rank - b.rank || byName(a.text, b.text)).map(({ name }) => join(folder, name));
}

/** The sandbox's files as a tree. It reads only the folders that are open. */
export class FileTree {
  readonly #element = byId('tree');
  readonly #rootPicker = byId<HTMLSelectElement>('root');
  readonly #expanded = new Set<RawPath>([`${HOME}/data`]);
  /** Rows outlive a refresh, so that it loses neither the focus nor a click that is under way. */
  #rows = new Map<RawPath, HTMLElement>();
  #selected: RawPath | undefined;
  readonly #shownCounts = new Map<RawPath, number>();
  readonly #lastRows = new IntersectionObserver((seen) => {
    for (const { target, isIntersecting } of seen) if (isIntersecting) this.#showMore(target as HTMLElement);
  });

  constructor(
    readonly sandbox: Sandbox,
    readonly open: (file: RawPath) => void,
  ) {
    this.#rootPicker.onchange = this.refresh;
    this.#element.onclick = ({ target }): void => this.#activate(this.rowAt(target));
    this.#element.onkeydown = (event): void => this.#onKey(event);
    this.#element.addEventListener('focusin', ({ target }) => this.#select(this.rowAt(target)?.dataset.path));
  }

  get root(): RawPath {
    return this.#rootPicker.value;
  }

  /** The root, if no row is selected. */
  get selection(): RawPath {
    return this.#selected ?? this.root;
  }

  readonly refresh = coalesce(REFRESH_PAUSE_MS, async () => this.#draw(await this.#list(this.root, 0)));

  rowAt(target: EventTarget | null): HTMLElement | undefined {
    return (target instanceof Element && target.closest<HTMLElement>('.row')) || undefined;
  }

  /** Where files go that are dropped on a row: by default, the selected one. */
  folderAt(row: HTMLElement | undefined = this.#rows.get(this.selection)): RawPath {
    const path = row?.dataset.path;
    if (!path) return this.root;
    return row.ariaExpanded ? path : folderOf(path);
  }

  expand(folder: RawPath): void {
    this.#expanded.add(folder);
    this.refresh();
  }

  async #list(folder: RawPath, depth: number): Promise<Entry[]> {
    const remark = (text: string): Entry => ({ path: `${folder}/`, depth, remark: text });
    const describe = (path: RawPath): Promise<Entry[]> =>
      this.sandbox.fs.lstat(toBytes(path)).then(
        (stats) => [{ path, depth, stats }],
        // It may have gone meanwhile.
        (error) => (error.code === 'ENOENT' ? [] : Promise.reject(error)),
      );
    const shown = this.#shownCounts.get(folder) ?? FIRST_SHOWN;
    let all: RawPath[];
    let entries: Entry[];
    try {
      all = await membersOf(this.sandbox, folder);
      entries = (await Promise.all(all.slice(0, shown).map(describe))).flat();
    } catch (error) {
      // That is news of an earlier save, which is told once.
      if ((error as SandboxError).code === 'WRITE_FAILED') return this.#list(folder, depth);
      return [remark(messageOf(error))];
    }
    if (all.length === 0) entries.push(remark('Empty'));
    if (all.length > shown) entries.push({ ...remark(`and ${all.length - shown} more`), hasMore: true });
    const withMembers = async (entry: Entry): Promise<Entry[]> =>
      entry.stats?.isDirectory() && this.#expanded.has(entry.path)
        ? [entry, ...(await this.#list(entry.path, depth + 1))]
        : [entry];
    return (await Promise.all(entries.map(withMembers))).flat();
  }

  #showMore(lastRow: HTMLElement): void {
    const folder = (lastRow.dataset.path as RawPath).slice(0, -1);
    this.#shownCounts.set(folder, 2 * (this.#shownCounts.get(folder) ?? FIRST_SHOWN));
    this.refresh();
  }

  #draw(entries: readonly Entry[]): void {
    const hadFocus = this.#element.contains(document.activeElement);
    const earlier = this.#rows;
    this.#rows = new Map(entries.map((entry) => [entry.path, this.#fill(entry, earlier.get(entry.path))]));
    for (const [path, row] of earlier) if (!this.#rows.has(path)) row.remove();
    let next = this.#element.firstChild;
    for (const row of this.#rows.values()) {
      if (row === next) next = row.nextSibling;
      else this.#element.insertBefore(row, next);
    }
    this.#lastRows.disconnect();
    for (const { path, hasMore } of entries) if (hasMore) this.#lastRows.observe(this.#rows.get(path) as HTMLElement);
    const stop = this.#select(this.#selected);
    if (hadFocus) stop?.focus({ preventScroll: true });
  }

  #fill({ path, depth, stats, remark }: Entry, earlier: HTMLElement | undefined): HTMLElement {
    const name = remark ?? display(nameOf(path));
    const kind = stats?.isDirectory() ? 'folder' : stats?.isSymbolicLink() ? 'link' : 'file';
    const row = earlier ?? make('div', { role: 'treeitem', className: remark || isHidden(path) ? 'row dim' : 'row' });
    if (row.dataset.kind !== kind || row.title !== name) {
      const icons = [icon('chevron'), ...(stats ? [icon(kind)] : [])];
      row.replaceChildren(...icons, make('bdi', { className: 'name' }, name), make('span', { className: 'size' }));
    }
    Object.assign(row.dataset, { path, kind: stats ? kind : 'remark' });
    row.title = name;
    row.ariaLevel = String(depth + 1);
    row.ariaExpanded = kind === 'folder' ? String(this.#expanded.has(path)) : null;
    row.style.setProperty('--depth', String(depth));
    (row.lastChild as Node).textContent = stats?.isFile() ? formatBytes(stats.size) : '';
    return row;
  }

  /** Returns the row that the Tab key stops at. */
  #select(path: RawPath | undefined): HTMLElement | undefined {
    const selected = path === undefined ? undefined : this.#rows.get(path);
    const stop = selected ?? this.#rows.values().next().value;
    this.#selected = selected && path;
    for (const row of this.#rows.values()) {
      row.ariaSelected = String(row === selected);
      row.tabIndex = row === stop ? 0 : -1;
    }
    return stop;
  }

  #activate(row: HTMLElement | undefined): void {
    const { path, kind } = row?.dataset ?? {};
    this.#select(path);
    if (!path || kind === 'remark') return;
    if (kind !== 'folder') this.open(path);
    else if (this.#expanded.delete(path)) this.refresh();
    else this.expand(path);
  }

  #onKey(event: KeyboardEvent): void {
    const row = this.rowAt(event.target);
    if (!row) return;
    const focus = (other: Element | null | undefined): void => (other as HTMLElement | null)?.focus();
    const activate = (): void => this.#activate(row);
    const action = {
      ArrowDown: () => focus(row.nextElementSibling),
      ArrowUp: () => focus(row.previousElementSibling),
      ArrowRight: () => (row.ariaExpanded === 'true' ? focus(row.nextElementSibling) : row.ariaExpanded && activate()),
      ArrowLeft: () =>
        row.ariaExpanded === 'true' ? activate() : focus(this.#rows.get(folderOf(row.dataset.path as RawPath))),
      Home: () => focus(this.#element.firstElementChild),
      End: () => focus(this.#element.lastElementChild),
      Enter: activate,
      ' ': activate,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
