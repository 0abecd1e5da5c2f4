/** What goes in the user's iframe. A frame's own policy cannot stop it from going to another site, but its parent's can. */
import frameSource from 'hermitsh:preview-frame';
import { BRIDGE_PATH } from './origin/names.ts';
import { escapeHtml, FILLING, LOADING, statusMarkup } from './status.ts';

export interface Framing {
  /** The iframe's `sandbox`. */
  readonly permissions: string;
  readonly markup: string;
}

const RELAYED_POLICY = [
  "default-src blob: data: 'unsafe-inline' 'unsafe-eval'",
  "frame-src 'none'",
  "object-src 'none'",
  "form-action 'none'",
].join('; ');

const STRAYED = statusMarkup(
  'The page assigned to location, which needs a real address. This preview has none, so it follows only links and forms.',
);

const framed = (policy: string, content: string): string =>
  `<!doctype html><meta http-equiv="Content-Security-Policy" content="${escapeHtml(policy)}">${content}`;

const innerFrame = (attribute: 'src' | 'srcdoc', value: string): string =>
  `<iframe title="Previewed page" style="${FILLING}" ${attribute}="${escapeHtml(value)}"></iframe>`;

/** Without allow-same-origin, each frame has an origin of its own and can touch nothing of ours. */
export function relayedFraming(): Framing {
  const explain = `onsecuritypolicyviolation = () => { document.body.innerHTML = ${JSON.stringify(STRAYED)}; }`;
  const page = innerFrame('srcdoc', `${LOADING}<script>${frameSource}</script>`);
  const markup = framed(RELAYED_POLICY, `<script>${explain}</script>${page}`);
  return { permissions: 'allow-scripts allow-forms', markup };
}

/** The outer frame has our origin, and so runs no script. */
export const originFraming = (origin: string): Framing => ({
  permissions: 'allow-scripts allow-forms allow-same-origin allow-modals',
  markup: framed(`script-src 'none'; frame-src ${origin}`, LOADING + innerFrame('src', origin + BRIDGE_PATH)),
});

export const NO_FRAMING: Framing = { permissions: '', markup: '' };
