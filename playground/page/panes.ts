import { arrowKeysIn, byId } from './dom.ts';

const PANES = ['files', 'shell', 'tools'] as const;
const TOOLS = ['viewer', 'exec', 'preview'] as const;
type Pane = (typeof PANES)[number];

/** What takes the keyboard in each pane. */
const ENTRANCES: Readonly<Record<Pane, string>> = {
  files: '#tree [tabindex="0"]',
  shell: '#terminal textarea',
  tools: '#tabs [aria-selected=true]',
};

/** On a narrow screen only one pane is in sight. */
export function showPane(pane: Pane): void {
  document.body.dataset.pane = pane;
  for (const button of byId('panes').querySelectorAll('button')) button.ariaCurrent = String(button.value === pane);
}

export function showTool(shown: (typeof TOOLS)[number]): void {
  for (const tool of TOOLS) {
    byId(tool).hidden = tool !== shown;
    Object.assign(byId(`${tool}-tab`), { ariaSelected: String(tool === shown), tabIndex: tool === shown ? 0 : -1 });
  }
}

/** The shell needs the Tab key for itself, so F6 moves between panes. */
function moveOn(event: KeyboardEvent): void {
  if (event.key !== 'F6' || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  const at = PANES.indexOf(document.body.dataset.pane as Pane);
  const pane = PANES.at((at + (event.shiftKey ? -1 : 1)) % PANES.length) as Pane;
  showPane(pane);
  (document.querySelector<HTMLElement>(ENTRANCES[pane]) ?? byId('root')).focus();
}

export function arrangePanes(): void {
  for (const button of byId('panes').querySelectorAll('button'))
    button.onclick = (): void => showPane(button.value as Pane);
  for (const pane of PANES) byId(pane).addEventListener('focusin', () => showPane(pane));
  for (const tool of TOOLS)
    for (const type of ['focus', 'click']) byId(`${tool}-tab`).addEventListener(type, () => showTool(tool));
  arrowKeysIn(byId('tabs'));
  addEventListener('keydown', moveOn, { capture: true });
}
