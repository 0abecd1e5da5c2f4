import { LINK_KERNEL_HEADERS, type Recipe } from '../../driver/recipe.ts';

/** What `Configure` finds on Debian, less what needs netlink, RPC or SELinux. */
const FOUND =
  'LINUXV=61000 HASIPv6 HASNORPC_H HASPTYEPT NEEDS_NETINET_TCPH HASSOSTATE HASSOOPT HAS_STRFTIME _GNU_SOURCE';
const ABOUT_THE_BUILD = 'CC CCFLAGS CCV HOST LDFLAGS LOGNAME SYSINFO USER';

export default {
  name: 'lsof',
  source: { debian: 'lsof', version: '4.95.0' },
  optional: true,
  cflags: ['-Oz', '-I.', '-idirafterkernel', ...FOUND.split(' ').map((name: string) => `-D${name}`)],
  build: [
    LINK_KERNEL_HEADERS,
    `printf '#define LSOF_%s ""\\n' ${ABOUT_THE_BUILD} >version.h; echo '#define LSOF_VERSION "4.95.0"' >>version.h`,
    // Its own is for systems that have none.
    'rm regex.h',
    'cp dialects/linux/*.[ch] .',
    `$CC -DLSOF_VSTR='"6.1"' *.c lib/*.c -o lsof`,
  ],
} satisfies Recipe;
