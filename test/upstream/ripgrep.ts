import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import recipe from '../../wasm/ports/ripgrep/recipe.ts';
import rust, { cargoBuild } from '../../wasm/ports/rust/recipe.ts';
import type { Suite } from './suites.ts';

const MODULES = ['binary', 'feature', 'json', 'misc', 'multiline', 'regression'];
const TEST = /^(#\[cfg.*\n)?rgtest!\(\s*(\w+)/gm;

const MANIFEST = `[package]
name = "rg-tests"
version = "0.0.0"
edition = "2018"
[[bin]]
name = "rg-tests"
path = "tests/tests.rs"
[dependencies]
serde = "1"
serde_derive = "1"
serde_json = "1"
walkdir = "2"
[features]
default = ["pcre2"]
pcre2 = []`;

/** Our Rust has no test harness, since a panic aborts. So the tests become a program that runs the one that it is given. */
const AS_A_PROGRAM = String.raw`echo '${MANIFEST}' >Cargo.toml; rm Cargo.lock build.rs
  sed -i '/#\[test\]/d; s/fn $name/pub &/' tests/macros.rs; sed -i 's|self.root.join(format!("../rg.*|"rg";|' tests/util.rs
  cd tests; { echo 'fn main() { match &*std::env::args().nth(1).unwrap() {'
    perl -0ne '$m = $ARGV =~ s/.rs//r; print qq($1 "$m/$2" => ${'$'}{m}::$2(),\n) while /${TEST.source}/gm' ${MODULES.map((name) => `${name}.rs`).join(' ')}
    echo '_ => std::process::exit(77) } }'; } >>tests.rs`;

const DEBIAN_CRATES = `mkdir -p .cargo debian-crates; cp -rs "$PACKAGES"/*/usr/share/cargo/registry/* debian-crates
  printf '%s\\n' 'source.crates-io.replace-with = "debian"' 'source.debian.directory = "debian-crates"' >.cargo/config.toml`;

export const ripgrep: Suite = {
  paths: ['tests'],
  helpers: {
    programs: ['rg-tests'],
    build: [AS_A_PROGRAM, DEBIAN_CRATES, 'CARGO_HOME=$PWD/.cargo cargo build --offline; mv target/debug/rg-tests .'],
    ported: {
      libraries: [rust],
      packages: recipe.packages,
      build: [AS_A_PROGRAM, `CARGO_PROFILE_RELEASE_OPT_LEVEL=0 ${cargoBuild('rg-tests')}`],
      threads: true,
      stackBytes: recipe.stackBytes,
    },
  },
  tests: (tree) =>
    MODULES.flatMap((module) =>
      [...readFileSync(join(tree, `tests/${module}.rs`), 'utf8').matchAll(TEST)].map(([, , name]) => ({
        name: `${module}/${name}`,
        script: `rg-tests ${module}/${name}`,
      })),
    ),
};
