import type { ByteString } from '../../base/bytes.ts';
import { type Errno, isErrno } from '../../base/errno.ts';
import type { Process } from '../process/process.ts';
import { hostText } from '../sockets/address.ts';
import { changingFolder, folder, link, type Node, text } from './nodes.ts';

function authorityText(reader: Process): ByteString | Errno {
  const { network, sources, host } = reader.kernel;
  return (
    network.authority ??
    sources.await(reader, 'authority', (finish) =>
      host.sockets.loadAuthority((certificate) => {
        if (!isErrno(certificate)) network.authority = certificate;
        finish(isErrno(certificate) ? certificate : 0);
      }),
    )
  );
}

/** What ordinary clients need to reach the gateway. The libc resolves a name by reading its link. */
export const gatewayFolder: Node = folder({
  'authority.pem': text(authorityText),
  names: changingFolder(
    ({ kernel }) => [...kernel.host.sockets.routes.names.keys()],
    (name, { kernel }) => {
      const address = kernel.host.sockets.routes.names.get(name.toLowerCase());
      return address === undefined ? undefined : link(() => hostText(address));
    },
  ),
});
