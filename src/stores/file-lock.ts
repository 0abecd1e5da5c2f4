import type { Server } from 'node:net';

/** Loaded on use, so that a browser's bundler finds nothing to resolve. */
export const builtIn: typeof process.getBuiltinModule = (name: string) => process.getBuiltinModule(name) as never;

/** With this, open(2) of macOS and the BSDs takes an exclusive lock. */
const O_EXLOCK = 0x20;

function listen(address: string): Promise<Server | undefined> {
  const server = builtIn('net').createServer((socket) => socket.destroy());
  return new Promise((resolve, reject) => {
    server.on('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(undefined) : reject(error),
    );
    server.listen({ path: address, exclusive: true }, () => resolve(server.unref()));
  });
}

/**
 * Takes a lock that the system gives back however the process ends, so that none is ever left stale. Node has no flock,
 * so on Linux and Windows it is the name of a socket. Resolves to the function that lets go, or to nothing if it is taken.
 */
export async function lockFile(path: string): Promise<(() => Promise<void>) | undefined> {
  const { promises, constants } = builtIn('fs');
  if (process.platform !== 'linux' && process.platform !== 'win32') {
    const flags = constants.O_CREAT | constants.O_RDWR | constants.O_NONBLOCK | O_EXLOCK;
    const file = await promises
      .open(`${path}.lock`, flags, 0o600)
      .catch((error) => (error.code === 'EAGAIN' ? undefined : Promise.reject(error)));
    return file && (() => file.close());
  }
  const { dirname, basename } = builtIn('path');
  const { dev, ino } = await promises.stat(dirname(path));
  const name = `hermitsh-${builtIn('crypto')
    .createHash('sha256')
    .update(`${dev} ${ino} ${basename(path)}`)
    .digest('hex')}`;
  const server = await listen(process.platform === 'linux' ? `\0${name}` : `\\\\?\\pipe\\${name}`);
  return server && (() => new Promise((resolve) => server.close(() => resolve())));
}
