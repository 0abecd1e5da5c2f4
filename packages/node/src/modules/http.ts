import { METHODS, maxHeaderSize, STATUS_CODES } from 'unenv/node/internal/http/constants';
import { ClientRequest, clientFor } from '../http/client.ts';
import { IncomingMessage } from '../http/incoming.ts';
import { OutgoingMessage, requireToken, validateHeaderValue } from '../http/outgoing.ts';
import { Server, ServerResponse } from '../http/server.ts';

const createServer = (...args: unknown[]): Server => new Server(...args);

export default {
  ...clientFor('http:'),
  METHODS,
  STATUS_CODES,
  maxHeaderSize,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  ServerResponse,
  // `http.Server(app)`, with no `new`, is a common way to write it.
  Server: new Proxy(Server, { apply: (_: unknown, __: unknown, args: unknown[]): Server => createServer(...args) }),
  createServer,
  validateHeaderName: requireToken,
  validateHeaderValue,
};
