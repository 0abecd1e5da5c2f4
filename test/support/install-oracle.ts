import { installPackages } from '../../wasm/driver/debian.ts';
import { installNativeBuilds } from './native-builds.ts';

/** Debian's builds of the ported programs, gpg to sign a test's archive, and strace to stop a script at each call. Without them the oracle runs other programs of the same name, such as mawk. */
const NATIVE_TWINS = `bc bsdextrautils bzip2 curl file gawk git gpg gpg-agent less make nano ncurses-bin patch procps python3 sqlite3
  strace tree tzdata unzip xxd xz-utils zip zstd binutils gettext-base psmisc time uuid-runtime wget ripgrep
  cpio fd-find iproute2 libxml2-utils lsof net-tools openssl perl rsync tmux vim python3-pytest python3-requests yq`;

export default async () => {
  await installPackages(NATIVE_TWINS.split(/\s+/));
  await installNativeBuilds();
};
