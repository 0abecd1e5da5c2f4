import type { PortManifest } from 'hermitsh';

/** A gzipped file, named after its contents. */
export interface PackedFile {
  readonly name: string;
  readonly size: number;
}

/** What the build tells the page about one program package. */
export interface CatalogueEntry {
  readonly manifest: PortManifest;
  readonly files: Readonly<Record<string, PackedFile>>;
}

/** Where the service worker stores the site that is at `scope`. */
export const cacheNameFor = (scope: string): string => `hermitsh ${scope}`;
