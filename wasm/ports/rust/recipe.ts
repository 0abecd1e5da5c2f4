import { besideRecipe } from '../../driver/own-files.ts';
import type { Recipe } from '../../driver/recipe.ts';

// Rust's standard library and its libc crate, built for our libc as for any other Linux with musl. Rust's own WASI
// target has no processes, terminals, owners or threads.

const MUSL = 'src/unix/linux_like/linux/musl';

/** A `build` command for a recipe that has this one among its libraries. It leaves the program, and CRATES for `shippedPackages`. */
export const cargoBuild = (program: string, flags = ''): string => `"$BUILT_rust/cargo-build" ${program} ${flags}`;

/** Debian's packages of crates, for `packages`. */
export const crates = (names: string): string[] =>
  names.split(/\s+/).map((name: string): string => `librust-${name}-dev`);

const CRATES = crates('cfg-if hashbrown rustc-demangle');

export default {
  name: 'rust',
  source: { debian: 'rust-libc', version: '0.2.139' },
  tools: ['rustc', 'cargo'],
  packages: ['rust-src', ...CRATES],
  prepare: [
    'cp -rL "$PACKAGES"/rust-src/usr/src/rustc-1.63.0/library .',
    ...CRATES.map((name: string): string => `cp -r "$PACKAGES"/${name}/usr/share/cargo/registry/* library`),
    // Our architecture has the types of x86 and the call numbers of x86-64.
    `sed -i '/^pub const SYS_/d' ${MUSL}/b32/x86/mod.rs; grep '^pub const SYS_' ${MUSL}/b64/x86_64/mod.rs >>${MUSL}/b32/x86/mod.rs`,
    // As in musl's headers, stat64 is stat. The aliases are in files that ours replace.
    `find src/unix -name '*.rs' | xargs sed -Ei 's/pub fn ([a-z_]+)64[(]/#[link_name = "\\1"] &/'`,
    // Its own modules for Unix must not take wasm32 for a machine without them.
    `sed -i 's/target_arch = "wasm32"/target_arch = "none"/' library/std/src/os/mod.rs library/std/src/os/fd/*.rs`,
  ],
  patches: ['0001-describe-our-libc.patch', '0002-do-without-unwinding-and-weak-symbols.patch'],
  ownFiles: [besideRecipe('rust', ['build-std', 'cargo-build', 'main.c', 'linker', 'wasm32-unknown-linux-musl.json'])],
  build: ['chmod +x build-std cargo-build linker; ./build-std; rm -r library'],
} satisfies Recipe;
