/** What one built port adds to a sandbox. Keys are absolute paths inside it; assets are file names in its folder. */
export interface PortManifest {
  readonly name: string;
  /** The name of a port that it adds to. A sandbox must have both, and this one's files take precedence. */
  readonly extends?: string;
  /** The Debian source packages that it was built from, with their full versions. */
  readonly sources: Readonly<Record<string, string>>;
  /** Executables, each naming a wasm asset. Several paths may name one asset. */
  readonly programs: Readonly<Record<string, string>>;
  /** What `dlopen` may load as it is, each naming a wasm asset that the build has instrumented. */
  readonly sideModules?: Readonly<Record<string, string>>;
  /** For each of those assets, a hash. Without it, a saved process can go on only where it was saved. */
  readonly builds?: Readonly<Record<string, string>>;
  /** For an asset that holds many commands: the first argument that selects each, should it be run by another name. */
  readonly selectors?: Readonly<Record<string, string>>;
  /** Symbolic links and their targets. */
  readonly links: Readonly<Record<string, string>>;
  /** Single files, such as scripts, each loaded when first read. */
  readonly files: Readonly<Record<string, { readonly asset: string; readonly mode: number; readonly size: number }>>;
  /** Folders, each a gzipped ustar archive that is loaded when first entered. One may lie inside another. */
  readonly trees: Readonly<Record<string, string>>;
}
