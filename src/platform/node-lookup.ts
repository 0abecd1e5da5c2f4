import type { LookupAddress } from 'node:dns';
import type { BlockList, LookupFunction } from 'node:net';

/** This machine, private and shared networks, and link-local addresses. */
const PRIVATE_RANGES = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16'],
  ...['::/127', 'fc00::/7', 'fe80::/10'],
];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (address.includes(':') ? 'ipv6' : 'ipv4');

let privateAddresses: BlockList | undefined;

export function isPrivate(address: string): boolean {
  if (!privateAddresses) {
    privateAddresses = new (process.getBuiltinModule('node:net').BlockList)();
    for (const [start, bits] of PRIVATE_RANGES.map((range) => range.split('/')))
      privateAddresses.addSubnet(start, Number(bits), familyOf(start));
  }
  return privateAddresses.check(address, familyOf(address));
}

/** The connection uses the very answer that was checked, so a name cannot change its address in between. */
export const publicLookup: LookupFunction = (name, options, answer) =>
  process.getBuiltinModule('node:dns').lookup(name, options, (error, found: string | LookupAddress[], family) => {
    const addresses = typeof found === 'string' ? [found] : (found ?? []).map(({ address }) => address);
    const refusal = addresses.some(isPrivate) && Object.assign(new Error('a private address'), { code: 'EPRIVATE' });
    answer(refusal || error, found, family);
  });
