import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import npa from 'npm-package-arg';
import pLimit from 'p-limit';
import { nodeError } from '../core/errors.ts';
import { type Config, NPM_VERSION } from './config.ts';
import { progress } from './report.ts';

const MAX_REQUESTS = 8;
const MAX_REDIRECTS = 10;
const IDLE_MILLISECONDS = 300_000;
const ABBREVIATED = 'application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*';

export const DEFAULT_REGISTRY: string = require('npm-registry-fetch/lib/default-opts.js').registry;

/** The URL class is slow, and most URLs here are plain. */
function partsOf(url: string): { protocol: string; hostname: string; port: string; path: string } {
  const plain = /^(https?:)\/\/([a-z\d.-]+)(?::(\d+))?(\/[\w@%./+-]*)$/.exec(url);
  if (plain) return { protocol: plain[1], hostname: plain[2], port: plain[3], path: plain[4] };
  return require('node:url').urlToHttpOptions(new URL(url));
}

export class Registry {
  readonly #limit = pLimit(MAX_REQUESTS);
  readonly #packuments = new Map<string, Promise<Loose>>();

  constructor(readonly config: Config) {}

  /** Ends with a slash. */
  homeOf(name: string): string {
    const scoped = name.startsWith('@') ? this.config.get(`${name.split('/')[0]}:registry`) : undefined;
    return (scoped ?? this.config.get('registry') ?? DEFAULT_REGISTRY).replace(/\/?$/, '/');
  }

  /** The list of a package's versions. */
  packument(name: string): Promise<Loose> {
    const load = async (): Promise<Loose> => {
      const url = this.homeOf(name) + npa(name).escapedName;
      const text = (await this.download(url, `resolving ${name}`, ABBREVIATED)).toString();
      try {
        return JSON.parse(text);
      } catch {
        throw nodeError('EJSONPARSE', `GET ${url} did not give JSON`);
      }
    };
    if (!this.#packuments.has(name)) this.#packuments.set(name, load());
    return this.#packuments.get(name) as Promise<Loose>;
  }

  download(url: string, activity: string, accept: string = '*/*'): Promise<Buffer> {
    return this.#limit((): Promise<Buffer> => {
      progress(activity);
      return this.#get(url, accept, MAX_REDIRECTS);
    });
  }

  /** A token goes only to the URLs under the one that it was set for. */
  #tokenFor(url: string): string | undefined {
    for (let place = url.replace(/^https?:/, ''); place.length > 2; place = place.replace(/([^/]+|\/)$/, '')) {
      const token = this.config.get(`${place}:_authToken`);
      if (token && url.replace(/^https?:/, '').startsWith(place.replace(/\/?$/, '/'))) return token;
    }
    return undefined;
  }

  #tlsOptions(): object {
    const { config } = this;
    const file = config.get('cafile');
    const inline = config.all('ca').join('\n').replaceAll('\\n', '\n');
    return { ca: file ? readFileSync(file) : inline, cert: config.get('cert') };
  }

  async #get(url: string, accept: string, redirects: number): Promise<Buffer> {
    const { ClientRequest }: typeof import('../http/client.ts') = require('../http/client.ts');
    const token = this.#tokenFor(url);
    const headers = { accept, 'user-agent': `npm/${NPM_VERSION}`, ...(token && { authorization: `Bearer ${token}` }) };
    const chunks: Buffer[] = [];
    const {
      statusCode,
      statusMessage,
      headers: answer,
    } = await new Promise<IncomingMessage>((resolve: Callback, reject: Callback): void => {
      const fail = (error: Loose): unknown =>
        reject(nodeError(error.code ?? 'ENETWORK', `GET ${url} failed: ${error.cause?.message ?? error.message}`));
      const request = new ClientRequest(
        { ...partsOf(url), ...this.#tlsOptions(), headers, timeout: IDLE_MILLISECONDS },
        (response: IncomingMessage): void => {
          response
            .on('data', (chunk: Buffer): number => chunks.push(chunk))
            .on('end', (): unknown => resolve(response))
            .on('error', fail);
        },
      );
      request.on('timeout', (): unknown => request.destroy(nodeError('ETIMEDOUT', 'nothing came for five minutes')));
      request.on('error', fail);
      request.end();
    });
    if (statusCode === 200) return Buffer.concat(chunks);
    if (answer.location && redirects > 0) return this.#get(new URL(answer.location, url).href, accept, redirects - 1);
    throw nodeError(`E${statusCode}`, `${statusCode} ${statusMessage} - GET ${url}`);
  }
}
