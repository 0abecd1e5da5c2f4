import { isIPv4, isIPv6, placeIn } from '../net/addresses.ts';
import { Server } from '../net/server.ts';
import { Socket } from '../net/socket.ts';

function connect(...args: unknown[]): Socket {
  return new Socket({ allowHalfOpen: placeIn(args)[0].allowHalfOpen ?? false }).connect(...args);
}

export default {
  Server,
  Socket,
  Stream: Socket,
  connect,
  createConnection: connect,
  createServer: (...args: unknown[]): Server => new Server(...args),
  isIPv4,
  isIPv6,
  isIP: (text: string): number => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0),
};
