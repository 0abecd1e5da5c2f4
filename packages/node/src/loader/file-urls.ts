// The loaders name modules by URL, and do without the `URL` class, which is slow to load.

export function urlOfPath(path: string): string {
  return `file://${encodeURI(path).replace(/[?#]/g, encodeURIComponent)}`;
}

export function pathOfUrl(url: string): string {
  return decodeURIComponent(url.replace(/^file:\/\/[^/]*|^file:|[?#].*/gs, ''));
}
