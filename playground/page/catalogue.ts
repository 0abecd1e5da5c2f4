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

/** The service worker tells pages here how much of the site it has stored, from 0 to 1. */
export const PROGRESS_CHANNEL = 'hermitsh-offline';
