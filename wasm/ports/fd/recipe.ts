import type { Recipe } from '../../driver/recipe.ts';
import rust, { cargoBuild, crates } from '../rust/recipe.ts';

export default {
  name: 'fd',
  source: { debian: 'rust-fd-find', version: '8.6.0' },
  optional: true,
  libraries: [rust],
  packages:
    crates(`anyhow argmax atty chrono clap clap-complete crossbeam-channel ctrlc dirs-next faccess humantime ignore
    lscolors nix normpath nu-ansi-term num-cpus users version-check`),
  // Wrapping the help needs a crate that knows each of Linux's architectures.
  prepare: [`sed -i '/^.dev-dependencies/,/^$/d; /wrap_help/d' Cargo.toml`],
  build: [cargoBuild('fd')],
} satisfies Recipe;
