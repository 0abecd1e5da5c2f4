import type { Sandbox, Stats } from 'hermitsh';
import { byId, coalesce, formatBytes, icon, make } from './dom.ts';
import { display, folderOf, fromBytes, HOME, join, nameOf, type RawPath, toBytes } from './paths.ts';

const MAX_SHOWN_PER_FOLDER = 500;
const REFRESH_PAUSE_MS = 100;

interface Entry {
  readonly path: RawPath;
  readonly depth: number;
  /** Absent in a row that only remarks on its folder. */
  readonly stats?: Stats;
  readonly remark?: string;
}

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const isHidden = (path: RawPath): boolean => nameOf(path).startsWith('.');
const rank = ({ path, stats }: Entry): number => (stats?.isDirectory() ? 0 : 1) + (isHidden(path) ? 2 : 0);

/** The sandbox's files as a tree. It reads only the folders that are open. */
export class FileTree {
  readonly #element = byId('tree');
  readonly #rootPicker = byId<HTMLSelectElement>('root');
  readonly #expanded = new Set<RawPath>([`${HOME}/data`]);
  /** Rows outlive a refresh, so that it loses neither the focus nor a click that is under way. */
  #rows = new Map<RawPath, HTMLElement>();
  #selected: RawPath | undefined;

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
    const { fs } = this.sandbox;
    const remark = (text: string): Entry => ({ path: `${folder}/`, depth, remark: text });
    let names: Uint8Array[];
    try {
      names = await fs.readdir(toBytes(folder), 'buffer');
    } catch (error) {
      return [remark(`Cannot be read (${(error as { code: string }).code})`)];
    }
    const paths = names
      .map(fromBytes)
      .sort(byName)
      .slice(0, MAX_SHOWN_PER_FOLDER)
      .map((name) => join(folder, name));
    const describe = (path: RawPath): Promise<Entry[]> =>
      fs.lstat(toBytes(path)).then(
        (stats) => [{ path, depth, stats }],
        // It has gone meanwhile.
        () => [],
      );
    const entries = (await Promise.all(paths.map(describe))).flat().sort((a, b) => rank(a) - rank(b));
    if (names.length === 0) entries.push(remark('Empty'));
    if (names.length > paths.length) entries.push(remark(`and ${names.length - paths.length} more`));
    const withMembers = async (entry: Entry): Promise<Entry[]> =>
      entry.stats?.isDirectory() && this.#expanded.has(entry.path)
        ? [entry, ...(await this.#list(entry.path, depth + 1))]
        : [entry];
    return (await Promise.all(entries.map(withMembers))).flat();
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
