import { Runtime, type Sandbox } from 'hermitsh';
import { byId, complain, messageOf, notify, pause } from './dom.ts';
import { offerExec } from './exec-panel.ts';
import { keepForOffline } from './offline.ts';
import { arrangePanes, showPane, showTool } from './panes.ts';
import { HOME, type RawPath } from './paths.ts';
import { PreviewPanel } from './preview-panel.ts';
import { programs } from './programs.ts';
import { ShellPane } from './shell-pane.ts';
import { showStatus } from './status.ts';
import { offerThemes } from './theme.ts';
import { download, offerTransfers } from './transfer.ts';
import { FileTree } from './tree.ts';
import { Viewer } from './viewer.ts';
import { Workspace } from './workspace.ts';

/** Set by the build from playground/home: what a new workspace starts with. */
declare const SAMPLE_FILES: Record<string, string>;
/** Set by the build. The single file has the worker's script inside its own. */
declare const WORKER_URL: string | null;

/** Changes are reported when the sandbox falls idle, and one that spins never does. */
const BUSY_REFRESH_MS = 1500;

function offerErasing(runtime: Runtime, workspace: Workspace | undefined): void {
  const dialog = byId<HTMLDialogElement>('confirm-erase');
  byId('erase').onclick = (): void => {
    dialog.returnValue = '';
    dialog.showModal();
  };
  dialog.onclose = async (): Promise<void> => {
    if (dialog.returnValue !== 'erase') return;
    await runtime.dispose();
    await workspace?.erase();
    location.reload();
  };
}

function showFile(viewer: Viewer, file: RawPath): void {
  viewer.open(file);
  showTool('viewer');
  if (byId('panes').checkVisibility()) showPane('tools');
}

function showOnceWritten(viewer: Viewer, file: RawPath): void {
  const stop = viewer.sandbox.onChange((paths) => {
    if (!paths.includes(file)) return;
    stop();
    showFile(viewer, file);
  });
}

function followFiles(sandbox: Sandbox, viewer: Viewer): void {
  const tree = new FileTree(sandbox, (file) => showFile(viewer, file));
  const refresh = (): void => {
    tree.refresh();
    viewer.refresh();
  };
  byId('viewer-download').onclick = (): void => void download(sandbox, viewer.path).catch(complain);
  offerTransfers(sandbox, tree);
  sandbox.onChange(refresh);
  setInterval(() => document.hidden || refresh(), BUSY_REFRESH_MS);
  refresh();
}

/** What Exec or a download was running has nobody to listen to it now, or to stop it. */
async function tidyResumed(sandbox: Sandbox): Promise<void> {
  const lost = new Set(sandbox.lostProcesses.map(([name]) => name));
  if (lost.size > 0) notify(`These have changed with the site, so they could not go on: ${[...lost].join(', ')}.`);
  for (const { pid } of await sandbox.processes()) await (await sandbox.attach(pid).catch(() => undefined))?.kill();
}

async function openSandbox(runtime: Runtime): Promise<[Sandbox, Workspace | undefined]> {
  const workspace = await Workspace.open().catch((error): undefined => {
    complain(`Files will not survive a reload: ${messageOf(error)}`);
  });
  offerErasing(runtime, workspace);
  try {
    const stored = workspace && { store: workspace, live: true };
    return [await runtime.create({ programs, files: SAMPLE_FILES, ...stored }), workspace];
  } catch (error) {
    // Another may still open.
    workspace?.offerOthers().catch(complain);
    throw error;
  }
}

/** What other threads do is asked for first, and what a prompt does not need comes last. */
async function main(): Promise<void> {
  const runtime = new Runtime({ workerUrl: WORKER_URL ?? undefined });
  const opening = openSandbox(runtime);
  // If that fails, the shell says so.
  runtime.preload(['bash'], { programs }).catch(() => {});
  offerThemes();
  arrangePanes();
  const [shell, [sandbox, workspace]] = await Promise.all([pause(0).then(() => new ShellPane()), opening]);
  const viewer = new Viewer(sandbox, `${HOME}/README.md`);
  await shell.start(sandbox, new PreviewPanel(sandbox), (file) => showOnceWritten(viewer, file));
  tidyResumed(sandbox).catch(complain);
  workspace?.offerOthers().catch(complain);
  showStatus(runtime);
  followFiles(sandbox, viewer);
  offerExec(sandbox);
  await keepForOffline();
}

// Starting a worker notes the stack. With the top level on it, an inspected Chromium parses the whole script again.
Promise.resolve()
  .then(main)
  .catch((error) => {
    Object.assign(byId('loading-text'), { className: 'bad', textContent: `Could not start: ${messageOf(error)}` });
    byId('loading-bar').hidden = true;
  });
