import type { ByteString } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { ENOTSUP, type Errno } from '../../base/errno.ts';
import type { Dialed } from '../../kernel/sockets/routes.ts';
import type { HostServices } from '../../protocol/slot.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { Gateway } from './gateway.ts';
import { HostSocket } from './host-socket.ts';
import type { FetchContext, Policy } from './policy.ts';

export type PortListener = (port: number) => unknown;

/** The host's side of one sandbox's ports and gateway. */
export class HostNetwork {
  readonly #listeners = new Set<{ readonly listener: PortListener }>();
  #gateway: Gateway | undefined;

  constructor(
    readonly owner: { readonly link: SandboxLink } & FetchContext,
    readonly policy: Policy,
  ) {}

  get services(): Pick<HostServices, 'portOpened' | 'serveGateway' | 'loadAuthority'> {
    return {
      portOpened: async (port: number): Promise<void> => {
        const calls = [...this.#listeners].map(async ({ listener }) => listener(port));
        await Promise.all(calls.map((call) => call.catch(console.error)));
      },
      serveGateway: (id: number, seed: ByteString, dialed: Dialed | undefined): Promise<void> => {
        const { link, clock, failCall } = this.owner;
        this.#gateway ??= new Gateway(this.policy, link.settings.limits.memoryBytes, link.pool.platform.fetchTraits, {
          clock,
          failCall,
        });
        return this.#gateway.serve(new HostSocket(link, id), seed, dialed);
      },
      // A page that is not a secure context has no Web Crypto.
      loadAuthority: async (seed: ByteString): Promise<ByteString | Errno> =>
        crypto.subtle ? (await import('./tls/certificates.ts')).authorityPem(seed) : ENOTSUP,
    };
  }

  /** A deterministic sandbox runs only while the host waits for something, as a listener does. */
  awaitPort(): void {
    const { link } = this.owner;
    if (link.settings.deterministic && this.#listeners.size > 0) link.send('awaitPort');
  }

  onPortOpen(listener: PortListener): () => void {
    is.check('the callback', listener, is.callback);
    const subscription = { listener };
    this.#listeners.add(subscription);
    this.awaitPort();
    return (): void => void this.#listeners.delete(subscription);
  }
}
