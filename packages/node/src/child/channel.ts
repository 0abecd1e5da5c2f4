// The messages between `fork`'s parent and child: one JSON text on each line, as in Node.

import { nodeError } from '../core/errors.ts';
import { Socket } from '../net/socket.ts';

export function attachChannel(owner: Loose, fd: number): Socket {
  const socket = new Socket({ fd }).setEncoding('utf8');
  let partial = '';
  socket.on('data', (text: string): void => {
    const lines = (partial + text).split('\n');
    partial = lines.pop() as string;
    for (const line of lines) owner.emit('message', JSON.parse(line));
  });
  socket.on('error', (): void => {}); // the other side has gone, which `close` reports
  socket.on('close', (): void => {
    owner.connected = false;
    owner.emit('disconnect');
  });
  Object.assign(owner, {
    connected: true,
    channel: socket,
    send(message: unknown, ...rest: unknown[]): boolean {
      const callback = rest.find((given: unknown): boolean => typeof given === 'function') as Callback | undefined;
      if (owner.connected) return socket.write(`${JSON.stringify(message)}\n`, callback);
      process.nextTick(
        callback ?? ((error: Error): unknown => owner.emit('error', error)),
        nodeError('ERR_IPC_CHANNEL_CLOSED', 'Channel closed'),
      );
      return false;
    },
    disconnect(): void {
      owner.connected = false;
      socket.destroySoon();
    },
  });
  return socket;
}

/** The channel keeps the child alive only while it listens. */
export function connectToParent(): void {
  const socket = attachChannel(process, Number(process.env.NODE_CHANNEL_FD)).unref();
  delete process.env.NODE_CHANNEL_FD;
  const update = (): unknown =>
    process.listenerCount('message') + process.listenerCount('disconnect') > 0 ? socket.ref() : socket.unref();
  const emitter: NodeJS.EventEmitter = process;
  emitter.on('newListener', (): void => process.nextTick(update)).on('removeListener', update);
}
