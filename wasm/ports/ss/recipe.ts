import { archiveOf, LINK_KERNEL_HEADERS, type Recipe } from '../../driver/recipe.ts';

const LIBRARY = `ax25_ntop cg_map color fs inet_proto json_print json_print_math json_writer libnetlink ll_addr ll_map ll_proto mpls_ntop mpls_pton
  namespace netrom_ntop rose_ntop rt_names utils utils_math`;

export default {
  name: 'ss',
  source: { debian: 'iproute2', version: '6.1.0' },
  optional: true,
  tools: ['bison'],
  patches: ['0001-do-without-netlink.patch'],
  cflags: [
    ...'-Oz -Iinclude -Iinclude/uapi -idirafterkernel -D_GNU_SOURCE -DHAVE_SETNS -DHAVE_HANDLE_AT'.split(' '),
    '-DCONFDIR="/etc/iproute2"',
  ],
  build: [
    LINK_KERNEL_HEADERS,
    archiveOf('libutil.a', { lib: LIBRARY }),
    'bison -b misc/ssfilter misc/ssfilter.y',
    '$CC misc/ss.c misc/ssfilter_check.c misc/ssfilter.tab.c libutil.a -o ss',
  ],
} satisfies Recipe;
