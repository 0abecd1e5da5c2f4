import { arrowKeysIn, byId } from './dom.ts';

const PANES = ['files', 'shell', 'tools'] as const;
const TOOLS = ['viewer', 'exec', 'preview'] as const;
type Pane = (typeof PANES)[number];

/** Where F6 stops, in order: a pane, a region of it, and what takes the keyboard there. */
const STOPS: readonly (readonly [pane: Pane, region: string, entrance: string])[] = [
  ['files', '#files', '[tabindex="0"]'],
  ['shell', '#examples', '[tabindex="0"]'],
  ['shell', '#shell', 'textarea'],
  ['tools', '#tools', '[role=tab][aria-selected=true]'],
];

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
  const focused = STOPS.findIndex(([, region]) => document.activeElement?.closest(region));
  const at = focused >= 0 ? focused : STOPS.findLastIndex(([pane]) => pane === document.body.dataset.pane);
  const [pane, region, entrance] = STOPS[(at + (event.shiftKey ? STOPS.length - 1 : 1)) % STOPS.length];
  showPane(pane);
  (document.querySelector<HTMLElement>(`${region} ${entrance}`) ?? byId('root')).focus();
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
