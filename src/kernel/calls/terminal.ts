import { SIGTTOU } from '../../base/constants.ts';
import { EINVAL, ENOTTY, EPERM, type Errno, ESRCH } from '../../base/errno.ts';
import { checkForeground } from '../process/file-use.ts';
import type { Process } from '../process/process.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { type TerminalFile, Tty } from '../terminal/terminal-file.ts';

function setForeground({ kernel, posixSession }: Process, terminal: Terminal, pgid: number): Errno | 0 {
  if (posixSession !== terminal.posixSession) return ENOTTY;
  if (pgid < 0) return EINVAL;
  const member = kernel.group(pgid)[0] ?? kernel.processes.get(pgid);
  if (member?.posixSession !== posixSession) return member ? EPERM : ESRCH;
  terminal.foreground = pgid;
  terminal.changed.wakeAll();
  return 0;
}

/** Answers the requests that are about job control, and lets the file answer the others. */
export function terminalIoctl(process: Process, file: TerminalFile, request: number, argument: Uint8Array): Errno | 0 {
  const { terminal } = file;
  if (terminal.hungUp || file.allowsFromBackground(request, argument)) return file.ioctl(request, argument);
  const { posixSession } = process;
  const fields = new DataView(argument.buffer, argument.byteOffset, argument.length);
  switch (request) {
    case Tty.getForeground:
    case Tty.getSession:
      if (posixSession !== terminal.posixSession) return ENOTTY;
      fields.setInt32(0, request === Tty.getSession ? posixSession.id : terminal.foreground, true);
      return 0;
    case Tty.becomeControlling:
      if (posixSession === terminal.posixSession) return 0;
      if (terminal.posixSession || posixSession.terminal || posixSession.id !== process.pid) return EPERM;
      terminal.control(posixSession, process.pgid);
      return 0;
    case Tty.setForeground:
      return checkForeground(process, terminal, SIGTTOU) || setForeground(process, terminal, fields.getInt32(0, true));
    default:
      return checkForeground(process, terminal, SIGTTOU) || file.ioctl(request, argument);
  }
}
