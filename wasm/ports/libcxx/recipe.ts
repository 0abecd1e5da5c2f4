import { keepOnly, type Recipe } from '../../driver/recipe.ts';

// The C++ library's headers. The libcxxabi recipe has its code, so that a change there compiles no user of it again.

const SETTINGS = [
  'ABI_VERSION 1',
  'ABI_NAMESPACE __1',
  'DISABLE_VISIBILITY_ANNOTATIONS',
  'HARDENING_MODE_DEFAULT _LIBCPP_HARDENING_MODE_NONE',
  'HAS_MUSL_LIBC',
  'HAS_NO_TIME_ZONE_DATABASE',
  'HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS',
  'PSTL_BACKEND_SERIAL',
];

/** For `$CC`. Side modules cannot use WebAssembly's exceptions, so LLVM lowers them to calls, which libcxxabi defines. */
export const CXX_FLAGS: string = [
  '-isystem $BUILT_libcxx/include -mllvm -enable-emscripten-cxx-exceptions',
  // The libc's headers would define wchar_t, and their inline functions are C's alone.
  '-D__DEFINED_wchar_t -U__OPTIMIZE__',
].join(' ');

export default {
  name: 'libcxx',
  source: { debian: 'llvm-toolchain-19', version: '19.1.7' },
  optional: true,
  prepare: [keepOnly('libcxx/include libcxx/src libcxx/vendor libcxxabi/include libcxxabi/src')],
  build: [
    'mv libcxx/include .; cp libcxxabi/include/*.h include',
    'cp libcxx/vendor/llvm/default_assertion_handler.in include/__assertion_handler',
    `printf '#define _LIBCPP_%s\\n' '${SETTINGS.join("' '")}' >include/__config_site`,
    `printf 'extern "C" {\\n#include_next <setjmp.h>\\n}\\n' >include/setjmp.h`,
  ],
} satisfies Recipe;
