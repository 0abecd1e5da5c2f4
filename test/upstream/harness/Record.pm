# Writes the commands that a test in Perl runs, with their files and their results, as a bash script that checks them.
package Record;
use strict;
use File::Find;

open my $script, '>', $ENV{RECORDING} or die "$ENV{RECORDING}: $!";
$script->autoflush;
print $script <<'BASH';
mkdir "$TMPDIR/replay"; cd "$TMPDIR/replay"; failed=0; trap 'exit $failed' EXIT
same() { printf -- "$2" | cmp -s - "$1" || { printf -- "$2" | diff -a - "$1" | head -n 12; false; }; }
differs() { printf 'DIFFERS: %.300s\n' "$1"; failed=1; }
BASH

sub escaped { $_[0] =~ s/([^ -&(-\[\]-~])/sprintf '\\%03o', ord $1/ger }
sub word    { "\$'" . escaped($_[0]) . "'" }
sub printed { "'" . escaped($_[0] =~ s/%/%%/gr) . "'" }
sub slurp   { local ($/, $.); open my $file, '<:raw', $_[0] or return ''; <$file> // '' }

my (%made, %exported);

sub maker {
  my ($path) = @_;
  my ($name, $mode) = (word($path), sprintf '%o', (lstat $path)[2] & 07777);
  return "rm -rf $name; ln -s " . word(readlink $path) . " $name" if -l _;
  return "[ -d $name -a ! -L $name ] || { rm -f $name; mkdir $name; }; chmod $mode $name" if -d _;
  return "[ -L $name -o -d $name ] && rm -rf $name; printf -- " . printed(slurp $path) . " >$name" . ($mode == 644 ? '' : "; chmod $mode $name");
}

sub note_changes {
  my %named = map { $_ => 1 } split /[\s']+/, $_[0];
  my %now;
  # The driver's own files pile up, so only new ones and those that the command names are read.
  my $keep = sub { grep { !/\.[OE](\.orig)?$/ && !(/\.\d+$/ && $made{"./$_"} && !$named{$_}) } @_ };
  no warnings 'File::Find';
  find({ no_chdir => 1, preprocess => $keep, wanted => sub { $now{$_} = maker($_) if $_ ne '.' } }, '.');
  for my $path (grep { !/\.\d+$/ && !$now{$_} } keys %made) {
    print $script 'rm -rf ', word($path), "\n";
    delete $made{$path};
  }
  for my $path (sort keys %now) {
    print $script $made{$path} = $now{$path}, "\n" if ($made{$path} // '') ne $now{$path};
  }
  print $script "unset $_\n" for grep { !exists $ENV{$_} } keys %exported;
  for my $name (grep { !/^(PATH|PWD|OLDPWD|TMPDIR|_)$/ } keys %ENV) {
    print $script "export $name=", word($ENV{$name}), "\n" if ($exported{$name} // "\0") ne $ENV{$name};
  }
  %exported = %ENV;
}

my %expected;

sub note_outputs {
  print $script "same $_ ", printed(delete $expected{$_}), ' || differs "$c"', "\n" for sort keys %expected;
}
END { local $?; note_outputs() }

# The driver moves an output aside to edit out what varies, such as a random name. That one cannot be compared.
*CORE::GLOBAL::rename = sub ($$) { delete $expected{$_[0]}; CORE::rename($_[0], $_[1]) };

*CORE::GLOBAL::system = sub {
  my ($command) = @_;
  my @outputs = @_ == 1 ? $command =~ / > (\S+) 2> (\S+)$/ : () or return CORE::system(@_);
  note_outputs();
  note_changes($command);
  my $status = CORE::system('bash', '-c', $command);
  # What is in /proc is the machine's own.
  return $? = $status if $command =~ m{ /proc/};
  print $script 'c=', word($command), '; bash -c "$c"; [ $? = ', $status >> 8, ' ] || differs "$c"', "\n";
  %expected = map { $_ => slurp $_ } @outputs;
  return $? = $status;
};

1;
