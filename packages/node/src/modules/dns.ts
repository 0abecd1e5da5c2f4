import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { nodeError } from '../core/errors.ts';
import { readText, typeAt } from '../core/io.ts';
import { callBackLater } from '../core/loop.ts';

/** No name server can be reached, so only /etc/hosts answers. */
function addressOf(hostname: string): { address: string; family: number } {
  if (isIP(hostname)) return { address: hostname, family: isIP(hostname) };
  const lines = `127.0.0.1 localhost\n${typeAt('/etc/hosts') ? readText('/etc/hosts') : ''}`.split('\n');
  for (const line of lines) {
    const [address, ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    if (names.includes(hostname) && isIP(address) === 4) return { address, family: 4 };
  }
  throw Object.assign(nodeError('ENOTFOUND', `getaddrinfo ENOTFOUND ${hostname}`), {
    errno: -3008,
    syscall: 'getaddrinfo',
    hostname,
  });
}

function lookup(hostname: string, options: Loose, callback: Callback = options): void {
  callBackLater(
    (error: Error | null, found: Loose): unknown =>
      error ? callback(error) : options?.all ? callback(null, [found]) : callback(null, found.address, found.family),
    (): object => addressOf(hostname),
  );
}

const promises = {
  lookup: async (hostname: string, options?: { all?: boolean }): Promise<object> =>
    options?.all ? [addressOf(hostname)] : addressOf(hostname),
};

export default { lookup: Object.assign(lookup, { [promisify.custom]: promises.lookup }), promises };
