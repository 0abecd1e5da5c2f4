import { inBin, MAKE_GENERATED, type Port } from '../../driver/port.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'sed',
  source: { debian: 'sed', version: '4.9' },
  answersFrom: coreutils,
  configure: ['--with-packager=Debian', '--disable-acl', '--without-selinux'],
  build: [MAKE_GENERATED, 'make sed/sed'],
  programs: inBin('sed', 'sed/sed'),
} satisfies Port;
