import { EINVAL, ENOPROTOOPT, ENOTSUP, type Errno, isErrno } from '../../base/errno.ts';
import { check, type Fields, type Saved } from '../state/saved.ts';
import { AF_INET6, AF_UNIX, type Family } from './address.ts';
import { SOCKET_BUFFER_BYTES } from './buffer.ts';

export const SOL_SOCKET = 1;
export const IPPROTO_TCP = 6;
export const IPPROTO_UDP = 17;
const IPPROTO_IP = 0;
const IPPROTO_IPV6 = 41;

/** An option's level and name in one number. */
export const optionKey = (level: number, name: number): number => level * 2 ** 32 + (name >>> 0);
const ofSocket = (name: number): number => optionKey(SOL_SOCKET, name);
const ofTcp = (name: number): number => optionKey(IPPROTO_TCP, name);

export const Option = {
  reuseAddress: ofSocket(2),
  type: ofSocket(3),
  error: ofSocket(4),
  broadcast: ofSocket(6),
  sendBuffer: ofSocket(7),
  receiveBuffer: ofSocket(8),
  keepAlive: ofSocket(9),
  urgentInline: ofSocket(10),
  linger: ofSocket(13),
  reusePort: ofSocket(15),
  peerCredentials: ofSocket(17),
  receiveTimeout: ofSocket(20),
  sendTimeout: ofSocket(21),
  listening: ofSocket(30),
  protocol: ofSocket(38),
  domain: ofSocket(39),
  typeOfService: optionKey(IPPROTO_IP, 1),
  timeToLive: optionKey(IPPROTO_IP, 2),
  hopLimit: optionKey(IPPROTO_IPV6, 16),
  onlyV6: optionKey(IPPROTO_IPV6, 26),
  trafficClass: optionKey(IPPROTO_IPV6, 67),
  noDelay: ofTcp(1),
  cork: ofTcp(3),
  keepIdle: ofTcp(4),
  keepInterval: ofTcp(5),
  keepCount: ofTcp(6),
  quickAck: ofTcp(12),
  userTimeout: ofTcp(18),
} as const;

/** The names that a 32-bit program with a 64-bit time_t may use. */
const SYNONYMS = new Map([
  [ofSocket(66), Option.receiveTimeout],
  [ofSocket(67), Option.sendTimeout],
]);

const { reuseAddress, reusePort, broadcast, keepAlive, urgentInline, noDelay, cork, onlyV6 } = Option;
const SWITCHES = [reuseAddress, reusePort, broadcast, keepAlive, urgentInline, noDelay, cork, onlyV6];

/** Values are a struct's 32-bit words. Those that tune a wire are kept, but change nothing, since there is none. */
const DEFAULTS = new Map<number, readonly number[]>([
  ...SWITCHES.map((key): [number, number[]] => [key, [0]]),
  [Option.sendBuffer, [SOCKET_BUFFER_BYTES]],
  [Option.receiveBuffer, [SOCKET_BUFFER_BYTES]],
  [Option.linger, [0, 0]],
  [Option.receiveTimeout, [0, 0, 0, 0]],
  [Option.sendTimeout, [0, 0, 0, 0]],
  [Option.typeOfService, [0]],
  [Option.timeToLive, [64]],
  [Option.hopLimit, [64]],
  [Option.trafficClass, [0]],
  [Option.keepIdle, [7200]],
  [Option.keepInterval, [75]],
  [Option.keepCount, [9]],
  [Option.quickAck, [1]],
  [Option.userTimeout, [0]],
]);

export const MAX_OPTION_WORDS = 4;

function refusal(family: Family, key: number): Errno | 0 {
  const level = Math.floor(key / 2 ** 32);
  if (family === AF_UNIX && level !== SOL_SOCKET) return ENOTSUP;
  return DEFAULTS.has(key) && (level !== IPPROTO_IPV6 || family === AF_INET6) ? 0 : ENOPROTOOPT;
}

/** What setsockopt can change. It is replaced and never altered, so an accepted socket can share its listener's. */
export class SocketOptions {
  constructor(readonly values: ReadonlyMap<number, readonly number[]> = DEFAULTS) {}

  get(family: Family, asked: number): readonly number[] | Errno {
    const key = SYNONYMS.get(asked) ?? asked;
    return refusal(family, key) || this.#words(key);
  }

  with(family: Family, asked: number, words: readonly number[]): SocketOptions | Errno {
    const key = SYNONYMS.get(asked) ?? asked;
    const before = this.get(family, key);
    if (isErrno(before)) return before;
    if (words.length < before.length) return EINVAL;
    // Like Linux, which caps them, it reports the size that buffers really have.
    if (key === Option.sendBuffer || key === Option.receiveBuffer) return this;
    const value = SWITCHES.includes(key) ? [Number(words[0] !== 0)] : words.slice(0, before.length);
    return new SocketOptions(new Map(this.values).set(key, value));
  }

  isOn(key: number): boolean {
    return this.#words(key)[0] !== 0;
  }

  /** Zero for none. */
  timeoutMs(reading: boolean): number {
    const [seconds, , microseconds] = this.#words(reading ? Option.receiveTimeout : Option.sendTimeout);
    return (seconds >>> 0) * 1000 + (microseconds >>> 0) / 1000;
  }

  get resetsOnClose(): boolean {
    return this.isOn(Option.linger) && this.#words(Option.linger)[1] === 0;
  }

  save(): Fields[] {
    return [...this.values].flatMap(([key, words]) => (words === DEFAULTS.get(key) ? [] : [{ key, words }]));
  }

  static from(family: Family, saved: readonly Saved[]): SocketOptions {
    return saved.reduce((options, option) => {
      const changed = options.with(family, option.int('key'), option.words('words'));
      check(!isErrno(changed), "a socket's option is not valid");
      return changed;
    }, new SocketOptions());
  }

  #words(key: number): readonly number[] {
    return this.values.get(key) as readonly number[];
  }
}
