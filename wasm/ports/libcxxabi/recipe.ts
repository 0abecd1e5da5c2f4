import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';
import libcxx, { CXX_FLAGS } from '../libcxx/recipe.ts';

// The C++ library's code, for side modules. Each links its own copy, so no exception can pass from one to another.

const LIBRARY =
  `algorithm call_once condition_variable condition_variable_destructor error_category exception functional
  future hash ios ios.instantiations iostream locale memory mutex mutex_destructor new_helpers optional stdexcept string
  system_error thread variant vector verbose_abort`.replace(/\s*(\S+)/g, ' libcxx/src/$1.o');
const RUNTIME =
  `abort_message cxa_aux_runtime cxa_default_handlers cxa_demangle cxa_exception cxa_exception_storage cxa_guard
  cxa_handlers cxa_virtual fallback_malloc private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept
  stdlib_typeinfo`.replace(/\s*(\S+)/g, ' libcxxabi/src/$1.o');

const FLAGS = `-std=c++23 -DNDEBUG -D_LIBCPP_BUILDING_LIBRARY -D_LIBCXXABI_BUILDING_LIBRARY -DLIBCXX_BUILDING_LIBCXXABI \
  -D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS -Ilibcxx/src -Ilibcxxabi/src`;

export default {
  name: 'libcxxabi',
  source: libcxx.source,
  optional: true,
  libraries: [libcxx],
  prepare: libcxx.prepare,
  ownFiles: [besideRecipe('libcxxabi', ['invoke.h', 'link-c++', 'unwind.cpp'])],
  cflags: ['-Os', '-fPIC', '-fvisibility=hidden'],
  build: [
    `$CC ${CXX_FLAGS} ${FLAGS} -fno-exceptions -c unwind.cpp`,
    `make -f /dev/null CXX=$CC CXXFLAGS="${CXX_FLAGS} ${FLAGS}" ${LIBRARY} ${RUNTIME}`,
    `$AR qcs libc++.a ${LIBRARY} ${RUNTIME} unwind.o`,
  ],
} satisfies Recipe;
