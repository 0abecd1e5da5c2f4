import { installPackages } from '../../wasm/driver/debian.ts';

/** Debian's builds of the ports. Without them the oracle runs other programs of the same name, such as mawk. */
const NATIVE_TWINS = `bc bsdextrautils bzip2 curl file gawk git jq less make nano ncurses-bin patch procps python3 sqlite3
  tree tzdata unzip xxd xz-utils zip zstd`;

export default () => installPackages(NATIVE_TWINS.split(/\s+/));
