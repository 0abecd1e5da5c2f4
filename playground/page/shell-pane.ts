import type { Sandbox } from 'hermitsh';
import { ShellView } from '#shell-view';
import { arrowKeysIn, byId, complain, make, notify } from './dom.ts';
import { EXAMPLES } from './examples.ts';
import type { PreviewPanel } from './preview-panel.ts';
import { hasCommand } from './programs.ts';

/** What a phone's keyboard lacks. */
const KEYS: readonly (readonly [label: string, name: string, keys: string])[] = [
  ['Esc', 'Escape', '\x1b'],
  ['Tab', 'Tab', '\t'],
  ['^C', 'Control C', '\x03'],
  ['^D', 'Control D', '\x04'],
  ['^X', 'Control X', '\x18'],
  ['←', 'Left', '\x1b[D'],
  ['↓', 'Down', '\x1b[B'],
  ['↑', 'Up', '\x1b[A'],
  ['→', 'Right', '\x1b[C'],
];

/** The terminal of `<hermit-shell>`, with keys below it. */
export function openShellView(): ShellView {
  const view = new ShellView(byId('terminal'));
  const { terminal } = view;
  for (const [label, ariaLabel, keys] of KEYS) {
    const onclick = (): void =>
      terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace('[', 'O') : keys);
    // Taking the focus would put the phone's keyboard away.
    const onmousedown = (event: Event): void => event.preventDefault();
    byId('keys').append(make('button', { ariaLabel, onclick, onmousedown }, label));
  }
  arrowKeysIn(byId('keys'));
  return view;
}

/** Starts bash, and offers examples to type into it. */
export async function runShell(sandbox: Sandbox, view: ShellView, preview: PreviewPanel): Promise<void> {
  const { terminal } = view;
  const runExample = async (command: string): Promise<boolean> => {
    terminal.focus();
    const wasTyped = await view.run(command);
    if (!wasTyped) notify('The shell is busy. Leave the program that is running, or press Ctrl-C, and try again.');
    return wasTyped;
  };
  const uncover = (): void => {
    byId('loading').hidden = true;
  };
  terminal.onWriteParsed(uncover);
  // A .bashrc may hang before bash has written anything.
  terminal.textarea?.addEventListener('keydown', uncover);
  await view.start(sandbox);
  byId('restart').onclick = (): void => void view.restart().then(() => terminal.focus(), complain);
  for (const { label, command, port } of EXAMPLES.filter(({ needs }) => hasCommand(needs))) {
    const start = (): Promise<boolean> => runExample(command);
    const onclick = (): void => void (port ? preview.showServer(port, start) : start()).catch(complain);
    byId('examples').append(make('button', { title: command, onclick }, label));
  }
  arrowKeysIn(byId('examples'));
}
