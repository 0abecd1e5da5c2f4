import { inBin, type Port } from '../../driver/port.ts';

export default {
  name: 'which',
  source: { debian: 'debianutils', version: '5.23', suite: 'trixie' },
  build: ['cp which.debianutils which'],
  files: inBin('which', 'which'),
} satisfies Port;
