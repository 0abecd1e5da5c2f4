# What apt-get, apt and dpkg know: which of Debian's packages hermitsh offers, and which of those this sandbox has.
# shellcheck shell=bash

DATA=/usr/lib/python3.11/dist-packages

# Each has its source, then a file in /usr/bin or a path that shows it to be here. If we have only a part of it, the
# commands of that part follow a colon.
declare -A OFFERED=(
  [bash]='bash bash' [bc]='bc bc' [binutils]='binutils strings: strings' [bsdextrautils]='util-linux column: column hd hexdump'
  [bsdutils]='util-linux logger: logger' [bzip2]='bzip2 bzip2' [coreutils]='coreutils cat' [curl]='curl curl'
  [dash]='dash dash' [dc]='bc dc' [debianutils]='debianutils run-parts: add-shell remove-shell run-parts savelog which'
  [diffutils]='diffutils diff' [file]='file file' [findutils]='findutils find' [gawk]='gawk gawk'
  [gettext-base]='gettext envsubst: envsubst' [git]='git git' [grep]='grep grep' [gzip]='gzip gzip'
  [hostname]='hostname hostname' [jq]='jq jq' [less]='less less' [libc-bin]='glibc iconv: getconf getent iconv locale'
  [make]='make-dfsg make' [mini-httpd]='mini-httpd mini_httpd' [nano]='nano nano'
  [ncurses-bin]='ncurses tput: clear reset tput tset' [netcat-openbsd]='netcat-openbsd nc' [patch]='patch patch'
  [procps]='procps ps: free kill pgrep pkill ps uptime' [psmisc]='psmisc killall: killall' [ripgrep]='rust-ripgrep rg' [sed]='sed sed'
  [sudo]='sudo sudo' [tar]='tar tar' [time]='time time' [tree]='tree tree' [tzdata]='tzdata /usr/share/zoneinfo' [unzip]='unzip unzip'
  [util-linux]='util-linux flock: flock getopt rev setsid' [uuid-runtime]='util-linux uuidgen: uuidgen' [wget]='wget wget'
  [xxd]='vim xxd' [xz-utils]='xz-utils xz' [zip]='zip zip' [zstd]='libzstd zstd'

  [nodejs]='quickjs node' [npm]='quickjs npm' [python-is-python3]='python3.11 python' [python3]='python3.11 python3'
  [python3.11]='python3.11 python3.11' [sqlite3]='sqlite3 sqlite3' [perl]='perl perl' [perl-base]='perl perl'
  [cpio]='cpio cpio' [libxml2-utils]='libxml2 xmllint: xmllint' [openssl]='openssl openssl' [rsync]='rsync rsync' [vim]='vim vim'
  [fd-find]='rust-fd-find fdfind' [iproute2]='iproute2 ss: ss' [lsof]='lsof lsof' [net-tools]='net-tools netstat: netstat' [tmux]='tmux tmux'
  [python3-pip]='python-pip pip' [python3-venv]='python3.11 python3' [python3-pytest]='pytest pytest' [yq]='yq yq'
  [python3-requests]='requests python3' [python3-yaml]='pyyaml python3' [python3-setuptools]='setuptools python3'
  [python3-numpy]="numpy $DATA/numpy" [python3-pandas]="pandas $DATA/pandas" [python3-pil]="pillow $DATA/PIL"
  [python3-matplotlib]="matplotlib $DATA/matplotlib"
)

# Prints the rest of the line of a file in /usr/share/hermitsh that starts with a key and a tab.
look_up() {
  local key rest
  while IFS=$'\t' read -r key rest; do
    [[ $key == "$2" ]] && printf '%s\n' "$rest"
  done <"/usr/share/hermitsh/$1"
}

# Succeeds if the sandbox has the package. Sets `source`, `mark` and `part` for any that is offered, and `version`.
describe() {
  source='' mark='' part='' version=''
  [[ $1 && ${OFFERED[$1]-} ]] || return
  read -r source mark part <<<"${OFFERED[$1]/:/}"
  [[ $mark == /* && -e $mark || -e /usr/bin/$mark ]] || return
  version=$(look_up sources "$source")
  [[ $version || ! -e /usr/share/hermitsh/python-sources ]] || version=$(look_up python-sources "$source")
  [[ $version ]]
}

# Says how the application can add the package that `describe` last missed.
hint() {
  if [[ $mark == "$DATA"/* ]]; then
    echo "hermitsh: to add $source, install the npm packages @hermitsh/python and @hermitsh/python-data, and give" \
      "Sandbox.create both in the option programs"
  elif [[ $mark ]]; then
    look_up hints "$mark"
  fi >&2
}

# Lists the installed packages that match any of the patterns.
installed() {
  local name pattern
  for name in "${!OFFERED[@]}"; do
    for pattern in "${@-*}"; do
      # shellcheck disable=SC2053
      [[ $name == $pattern ]] && describe "$name" && echo "$name" && break
    done
  done | LC_ALL=C sort
}

architecture() {
  local machine
  machine=$(uname -m)
  machine=${machine/x86_64/amd64}
  echo "${machine/aarch64/arm64}"
}
