import { inBin, type Port } from '../../driver/port.ts';

export default {
  name: 'xxd',
  source: { debian: 'vim', version: '9.0.1378' },
  build: ['$CC -DUNIX src/xxd/xxd.c -o xxd'],
  programs: inBin('xxd', 'xxd'),
} satisfies Port;
