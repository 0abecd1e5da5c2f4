import { inBin, type Recipe } from '../../driver/recipe.ts';
import pcre2 from '../pcre2/recipe.ts';
import rust, { cargoBuild, crates } from '../rust/recipe.ts';

/** The other crates are optimised for both size and speed. */
const LEVELS = { bytecount: 3, memchr: 3, clap: 'z', 'regex-syntax': 'z', textwrap: 'z' };

export default {
  name: 'ripgrep',
  source: { debian: 'rust-ripgrep', version: '13.0.0' },
  deferred: true,
  libraries: [rust, pcre2],
  packages: crates('bstr clap-2 grep ignore num-cpus serde-derive serde-json termcolor walkdir'),
  prepare: [
    // The script makes the manual and the completions. Debian has left that feature out of the crate it comes from.
    "rm build.rs; sed -i '/^build = /d; /^simd-accel/d' Cargo.toml",
    ...Object.entries(LEVELS).map(
      ([name, level]): string =>
        `{ echo '[profile.release.package.${name}]'; echo 'opt-level = ${JSON.stringify(level)}'; } >>Cargo.toml`,
    ),
  ],
  build: [cargoBuild('rg', '--features pcre2')],
  shippedPackages: 'CRATES',
  threads: true,
  stackBytes: 3 << 20,
  programs: inBin('rg', 'rg'),
} satisfies Recipe;
