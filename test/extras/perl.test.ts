import perl from '@hermitsh/perl';
import { Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';
import { expectAsRecorded, expectSameAsLinux, recordedCases } from '../support/oracle.ts';

const options = { programs: { perl } };
const pl = String.raw;

test.each(recordedCases('extras').filter(({ id }) => id.startsWith('perl')))('recorded: $id', (recorded) =>
  expectAsRecorded(recorded, options),
);

const PROGRAMS = {
  numbers: pl`say for ~0, 1 << 62, -9223372036854775807 - 1, 2**64, 0.1 + 0.2, 1e21 / 3, 9**9**9, -7 % 3, int(-1e19), hex 'ffffffffff';
    printf "%.20g %x %b %e %vd %s\n", 1 / 3, -1, 2**40, 1e-300, '1.22', unpack 'H*', pack 'q w d j', -2, 2**60, 1.5, 7;
    srand 5; say rand; use bigint; say 2**200 / 3`,
  text: pl`use utf8; binmode STDOUT, ':utf8'; $_ = "Straße ǆ \N{GREEK SMALL LETTER ALPHA}"; say uc, ucfirst, fc, scalar reverse;
    say for /(\p{Greek}|\p{Lu}\w+)/g; say $+{x} if 'a(b(c))' =~ /(?<x>\((?:[^()]|(?&x))*\))/;
    use Unicode::Normalize; say length NFD 'é'; use Unicode::Collate; say Unicode::Collate->new->sort(qw(b Á a B));
    use Unicode::UCD 'charinfo'; say charinfo(0x20ac)->{name};
    use Encode; say unpack 'H*', encode $_, 'é€' for qw(cp1252 UTF-16 iso-8859-15 UTF-8)`,
  errors: pl`eval { die { code => 7 } }; say $@->{code}; eval { my @x = sort { die "in sort\n" } 1, 2 }; print $@; eval '1 +* 2'; print $@;
    sub DESTROY { say 'gone' } eval { my $x = bless []; 1 / 0 }; print $@; open my $f, '<', 'nope' or say $! + 0, " $! $!{ENOENT}";
    sub deep { $_[0] ? 1 + deep($_[0] - 1) : 0 } say deep 100_000; END { say "end $?" } die 'nope'`,
  processes: pl`$| = 1; pipe my $r, my $w; my $pid = fork; if (!$pid) { print $w "child\n"; exit 3 } close $w; print <$r>; waitpid $pid, 0; say $? >> 8;
    print qx(seq 3 | tac); system 'sh', '-c', 'kill $$'; say $?; open my $p, '|-', 'sort'; print $p "b\na\n"; close $p;
    use IPC::Open2; open2 my $out, my $in, 'tr a-z A-Z'; say $in 'x'; close $in; print <$out>;
    eval { local $SIG{ALRM} = sub { die "alarm\n" }; use Time::HiRes 'alarm'; alarm .05; 1 while 1 }; print $@; $0 = 'name'; exec 'echo', 'last'`,
  files: pl`use File::Path qw(make_path remove_tree); use File::Find; use File::Copy; use File::Temp 'tempfile'; use Fcntl ':flock'; use Cwd;
    make_path 'a/b'; open my $f, '+>', 'a/b/c'; say flock $f, LOCK_EX; print $f 'x'; close $f; copy 'a/b/c', 'a/d'; symlink 'd', 'a/e';
    truncate 'a/d', 2**32 + 1; utime 5e9, 5e9, 'a/d'; say join ' ', (stat 'a/e')[7, 9], glob 'a/*';
    find { wanted => sub { say $File::Find::name }, preprocess => sub { sort @_ } }, 'a'; say remove_tree 'a'; say -f ((tempfile UNLINK => 1)[1]), getcwd`,
  times: pl`use POSIX; use Time::Local; use Time::Piece; $ENV{TZ} = 'Europe/Paris'; tzset; say scalar localtime $_ for 0, 5e9, -1e10;
    say strftime '%F %T %Z', localtime 1e9; say timegm 0, 0, 0, 1, 0, 2100; say Time::Piece->strptime('2024-02-29', '%Y-%m-%d')->epoch;
    say Time::HiRes::clock_gettime(Time::HiRes::CLOCK_MONOTONIC()) > 0; use Time::HiRes ()`,
  modules: pl`use Data::Dumper; use Storable qw(dclone nfreeze); use List::Util qw(sum0 reduce first); use Digest::MD5 'md5_hex'; use MIME::Base64;
    use IO::Compress::Gzip 'gzip'; use Compress::Zlib; use B::Deparse; use Getopt::Long; use Text::Wrap; use Test::More; $Data::Dumper::Sortkeys = 1;
    print Dumper dclone { a => [1, 'b', 2**40] }; say md5_hex(nfreeze [1]), encode_base64 reduce { $a * $b } 1 .. 20;
    gzip \'packed', 'f.gz'; say qx(zcat f.gz), uncompress compress 'z'; say B::Deparse->new->coderef2text(sub { $_[0] + 1 }); is sum0(1), 1; done_testing`,
  sockets: pl`use IO::Socket::INET; use IO::Select; my $server = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1');
    if (!fork) { IO::Socket::INET->new('127.0.0.1:' . $server->sockport)->print("hello\n"); exit }
    say scalar(() = IO::Select->new($server)->can_read(9)); print $server->accept->getline; wait`,
};

test.each(Object.entries(PROGRAMS))('as native: %s', (_, program) =>
  expectSameAsLinux({ script: 'perl p', files: { p: `use feature ':5.36'; ${program}` } }, options),
);

test.each([
  'seq 9999 >f; for a in 1 256 512; do shasum -a $a f; done | tee sums; shasum -c sums',
  `echo '{"b":[1,2.5,null],"a":"é"}' | json_pp -json_opt canonical,pretty; printf '=head1 A\\n\\nB<c>\\n' | pod2text`,
  `mkdir t; echo 'use Test::More tests => 1; ok 1' >t/a.t; prove | grep -v wallclock`,
  `mkdir lib; echo 'package A; 1' >lib/A.pm; echo 'use ExtUtils::MakeMaker; WriteMakefile NAME => "A", VERSION => 1' >Makefile.PL
    perl Makefile.PL INSTALL_BASE=$PWD/i && make -s install >/dev/null && perl -Ii/lib/perl5 -MA -E 'say $INC{"A.pm"}'`,
])('as native: %s', (script) => expectSameAsLinux(script, options));

test('HTTP::Tiny reaches a mock, and reports a refusal', async () => {
  const fetch = async (url: string, init) => new Response(`${url} ${await new Response(init.body).text()}`);
  await using sandbox = await Sandbox.create({
    ...options,
    network: { allow: ['https://a.test', 'http://a.test'], fetch },
  });
  const { stdout } = await sandbox.exec(`perl -MHTTP::Tiny -E '$h = HTTP::Tiny->new;
    say "@$_{qw(status content)}" =~ s/\\n//r for $h->get("https://a.test/x?y"), $h->post_form("http://a.test/", { a => 1 }),
      $h->get("https://b.test/"), HTTP::Tiny->new(SSL_options => { SSL_cert_file => "c" })->get("https://a.test/")'`);
  expect(stdout.split('\n')).toEqual([
    '200 https://a.test/x?y ',
    '200 http://a.test/ a=1',
    expect.stringMatching(/^599 Could not connect .* network.allow/),
    expect.stringMatching(/^599 .* cannot use SSL_cert_file/),
    '',
  ]);
});
