import { createHash, listen, loop } from '#thread';
import type { Order } from './protocol.ts';
import { Slot } from './slot/slot.ts';

const slot = new Slot(loop, true, createHash);
const post = listen((order) => slot.obey(order as Order, post));
