import python from '@hermitsh/python';
import { expect, test } from 'vitest';
import { onLinux, onOurKernel } from '../support/oracle.ts';

/** Python makes one system call for each of these, where the tools would retry. */
async function expectSameFromPython(program: string) {
  const script = { script: 'python3 -', stdin: program };
  const native = onLinux(script);
  expect(native).toMatchObject({ stdout: expect.stringMatching(/./), stderr: '', exitCode: 0 });
  expect(await onOurKernel(script, { programs: { python } })).toEqual(native);
}

const UNTIL_ASLEEP = `
def until_asleep(pid):
    while open(f'/proc/{pid}/stat').read().rpartition(') ')[2][0] != 'S': time.sleep(.005)
`;

test.each(['os.pipe()', '[end.detach() for end in socket.socketpair()]'])(
  'a write that has made progress when its reader leaves: %s',
  (ends) =>
    expectSameFromPython(`import os, signal, socket, time
${UNTIL_ASLEEP}
for action in signal.SIG_DFL, signal.SIG_IGN, lambda *_: print('caught', flush=True):
    reader, writer = ${ends}
    if not (child := os.fork()):
        os.close(reader)
        signal.signal(signal.SIGPIPE, action)
        print(0 < os.write(writer, bytes(9 << 20)) < 9 << 20, flush=True)
        os._exit(0)
    os.read(reader, 1)
    until_asleep(child)
    os.close(reader)
    print(os.waitpid(child, 0)[1], flush=True)`),
);

/** Each process holds a byte and waits for the next one's. The first then asks for a byte too. */
const chain = (processes: number, lastWants: number, finish: string) => `import fcntl, os, signal, time
${UNTIL_ASLEEP}
files = [open(name, 'w') for name in 'ab']
def lock(byte, how=fcntl.LOCK_EX): fcntl.lockf(files[byte % 2], how, 1, byte)
def attempt(byte, how=fcntl.LOCK_EX):
    try: lock(byte, how); print('locked')
    except OSError as error: print(error)
lock(0)
children = []
for own in range(${processes} - 1, 0, -1):
    ready, tell = os.pipe()
    if not (child := os.fork()):
        signal.signal(signal.SIGUSR1, lambda *_: (os.write(tell, b'.'), time.sleep(.3), os._exit(0)))
        lock(own)
        os.write(tell, b'.')
        lock(own + 1 if own + 1 < ${processes} else ${lastWants})
        os._exit(0)
    os.read(ready, 1)
    if ${lastWants} == 0: until_asleep(child)
    children.append((child, ready))
${finish}
lock(0, fcntl.LOCK_UN)
print([os.waitpid(child, 0)[1] for child, _ in children])`;

test.each([2, 3, 5])('a lock that would close a circle of %i processes is refused', (processes) =>
  expectSameFromPython(chain(processes, 0, 'attempt(1); attempt(1, fcntl.LOCK_EX | fcntl.LOCK_NB)')),
);

test('a chain that is no circle waits', () => expectSameFromPython(chain(3, 9, 'attempt(1)')));

test('a wait that a signal has ended is no part of a circle', () =>
  expectSameFromPython(chain(2, 0, 'os.kill(child, signal.SIGUSR1); os.read(ready, 1); attempt(1)')));
