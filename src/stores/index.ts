export { type BrowserStore, browserStore, browserStoreNames } from './browser-store.ts';
export { fileStore } from './file-store.ts';
