import { inBin, type Recipe } from '../../driver/recipe.ts';
import zlib from '../zlib/recipe.ts';

/** What `configure` finds. It would take longer than the build itself. */
const HAVE = `ALARM ARPA_INET_H ARPA_TFTP_H BASENAME BOOL_T CLOCK_GETTIME_MONOTONIC CONNECT ERRNO_H FCHMOD FCNTL FCNTL_H
  FCNTL_O_NONBLOCK FNMATCH FREEADDRINFO FTRUNCATE GETADDRINFO GETADDRINFO_THREADSAFE GETEUID GETHOSTNAME GETPEERNAME
  GETPPID GETPWUID GETPWUID_R GETSOCKNAME GETTIMEOFDAY GMTIME_R INET_NTOP INET_PTON INTTYPES_H LIBGEN_H LIBZ LOCALE_H
  LONGLONG MEMRCHR MSG_NOSIGNAL NETDB_H NETINET_IN_H NETINET_TCP_H NET_IF_H PIPE POLL_FINE POLL_H POSIX_STRERROR_R PWD_H
  RECV SELECT SEND SETLOCALE SIGACTION SIGNAL SIGNAL_H SOCKADDR_IN6_SIN6_SCOPE_ID SOCKET SOCKETPAIR STDBOOL_H STDINT_H
  STDLIB_H STRCASECMP STRDUP STRERROR_R STRINGS_H STRING_H STRTOK_R STRTOLL STRUCT_SOCKADDR_STORAGE STRUCT_TIMEVAL
  SUSECONDS_T SYS_IOCTL_H SYS_PARAM_H SYS_SELECT_H SYS_SOCKET_H SYS_STAT_H SYS_TIME_H SYS_TYPES_H SYS_UN_H TERMIOS_H
  TIME_H UNISTD_H UTIME UTIMES UTIME_H VARIADIC_MACROS_C99`;
/** The gateway carries HTTP alone. */
const DISABLE = 'DICT DOH FTP GOPHER IMAP LDAP LDAPS MQTT NTLM POP3 RTSP SMB SMTP TELNET TFTP';

const flagged = (prefix: string, names: string): string[] =>
  names.split(/\s+/).map((name: string): string => `${prefix}${name} 1`);

const SETTINGS = [
  ...flagged('HAVE_', HAVE),
  ...flagged('CURL_DISABLE_', DISABLE),
  ...flagged('', 'CURL_STATICLIB ENABLE_IPV6 STDC_HEADERS USE_UNIX_SOCKETS'),
  ...['INT 4', 'LONG 4', 'SIZE_T 4', 'OFF_T 8', 'CURL_OFF_T 8', 'TIME_T 8'].map((size: string) => `SIZEOF_${size}`),
  'OS "wasm32-unknown-linux-gnu"',
  'CURL_SA_FAMILY_T sa_family_t',
];

const objectsOf = (sources: string): string => `$(ls ${sources} | sed 's/c$/o/')`;
const LIBRARY = objectsOf('lib/*.c lib/vauth/*.c lib/vquic/*.c lib/vtls/*.c');
const TOOL = objectsOf('src/*.c');

export default {
  name: 'curl',
  source: { debian: 'curl', version: '7.88.1' },
  libraries: [zlib],
  patches: ['0001-leave-through-the-gateway.patch'],
  cflags: ['-Os', '-DHAVE_CONFIG_H', '-D_GNU_SOURCE'],
  build: [
    `printf '#define %s\\n' '${SETTINGS.join("' '")}' >lib/curl_config.h`,
    `make -f /dev/null CC=$CC CPPFLAGS='-Iinclude -Ilib -DBUILDING_LIBCURL' ${LIBRARY}`,
    `$AR rcs lib/libcurl.a ${LIBRARY}`,
    `make -f /dev/null CC=$CC CPPFLAGS='-Iinclude -Ilib' ${TOOL}`,
    `$CC -Iinclude -Ilib -o src/curl ${TOOL} lib/dynbuf.c -Llib -lcurl -lz`,
  ],
  // Callbacks are given as fwrite and the like.
  looseFunctionPointers: true,
  provides: { headers: ['include'], archives: ['lib'] },
  programs: inBin('curl', 'src/curl'),
} satisfies Recipe;
