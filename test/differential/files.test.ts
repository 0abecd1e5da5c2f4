import fc from 'fast-check';
import { test } from 'vitest';
import { command } from '../support/commands.ts';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { expectSameAsLinux } from '../support/oracle.ts';

const { constantFrom: oneOf } = fc;
const name = oneOf('a', 'b', 'd', 'e', 'f', 'l');
/** None leads out of the scratch folder. */
const path = fc
  .tuple(
    oneOf('', '', '', '', 'd/', 'd/', 'e/', 'l/', 'a/', 'd/../'),
    name,
    oneOf('', '', '', '', '', '', '', '/', '/.'),
  )
  .map((parts) => parts.join(''));
const mode = oneOf('0', '200', '400', '500', '600', '644', '700', '755', '1777', '2755', '4755');
const size = oneOf(0, 1, 5, 4095, 4096, 70_000, 1_048_577);
const fd = oneOf(3, 4);

/** Commands that each come down to one call, and name its errno. */
const call = fc.oneof(
  command`mkdir ${path}`,
  command`rmdir ${path}`,
  command`unlink ${path}`,
  command`link ${path} ${path}`,
  command`ln -sT ${name}${oneOf('', '', '/', '/f')} ${path}`,
  command`mv -fT ${path} ${path}`,
  command`chmod ${mode} ${path}`,
  command`umask ${oneOf('022', '077', '0', '277')}`,
  command`set ${oneOf('-C', '+C')}`,
  command`echo text ${oneOf('>', '>>', '1<>')}${path}`,
  command`truncate -s ${size} ${path}`,
  command`echo hole | dd status=none of=${path} oflag=seek_bytes seek=${size} conv=${oneOf('notrunc', 'excl', 'nocreat', 'sparse')}`,
  command`dd status=none if=${path} iflag=${oneOf('nofollow', 'directory', 'nonblock')} | cksum`,
  command`readlink -v ${path}`,
  command`stat ${oneOf('', '-L')} -c '%F %a' ${path}`,
  command`touch ${oneOf('', '-h', '-c')} -d @5 ${path} && stat -c %Y ${path} | grep -cx 5`,
  command`(cd -P ${path} && pwd && ls)`,
  command`test -${oneOf(...'rwxesLd')} ${path}`,
  command`exec ${fd}${oneOf('<', '>', '>>', '<>')}${path}`,
  command`echo open >&${fd}`,
  command`head -c ${size} <&${fd} | cksum`,
  command`cksum /dev/fd/${fd}`,
);

const START = 'mkdir -p 1/2/3/d 1/2/3/e; cd 1/2/3; echo one >f; echo two >d/f; ln -s d l';
/** A folder's size and link count depend on the kind of filesystem. */
const DESCRIBE = `find . -type d -printf '%p %m\\n' -o -printf '%p %y %m %n %s %l\\n' 2>&1 | sort
chmod -R u+rwx .; find . -type f | sort | xargs -r cksum`;

test('sequences of file calls give the same errors and leave the same files', { timeout: FUZZ_TIMEOUT }, async () => {
  const sequence = fc.array(call, { minLength: 1, maxLength: 60, size: 'max' });
  await fc.assert(
    fc.asyncProperty(sequence, (calls) =>
      expectSameAsLinux([START, 'exec 2>&1', ...calls.map((line) => `${line}; echo $?`), DESCRIBE].join('\n')),
    ),
    fuzzSettings(25),
  );
});
