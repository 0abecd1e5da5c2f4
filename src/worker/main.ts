import { createHash, inflate, listen, loop } from '#thread';
import type { Order } from '../protocol/slot.ts';
import { Slot } from './slot.ts';

const slot = new Slot(loop, true, createHash, inflate);
const post = listen((order) => slot.obey(order as Order, post));
