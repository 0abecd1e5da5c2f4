import { resolve } from 'node:path';
import legacy from 'unenv/node/url';
import { invalidType, nodeError } from '../core/errors.ts';
import { pathOfUrl, urlOfPath } from '../loader/file-urls.ts';

function fileURLToPath(url: string | URL): string {
  const href = typeof url === 'string' ? url : url?.href;
  if (typeof href !== 'string') throw invalidType('path', 'of type string or an instance of URL', url);
  const { protocol, hostname, pathname } = new URL(href);
  if (protocol !== 'file:') throw nodeError('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file', TypeError);
  if (hostname)
    throw nodeError('ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux', TypeError);
  if (/%2f/i.test(pathname))
    throw nodeError('ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters', TypeError);
  return pathOfUrl(pathname);
}

function pathToFileURL(path: string): URL {
  const absolute = resolve(path);
  return new URL(urlOfPath(path.endsWith('/') && absolute !== '/' ? `${absolute}/` : absolute));
}

export default { ...legacy, fileURLToPath, pathToFileURL };
