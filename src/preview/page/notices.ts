/** Shows, over the page, what it needed and could not have. */

const MOST_SHOWN = 8;
const MARKUP = `<style>
  aside { position: fixed; z-index: 2147483647; inset: auto 0 0; max-height: 40%; overflow: auto; box-sizing: border-box;
    padding: 8px 40px 8px 12px; border-top: 1px solid #d4a72c; background: #fff8c5; color: #1f2328;
    font: 13px/1.4 system-ui, sans-serif; overflow-wrap: anywhere }
  ul { margin: 2px 0 0; padding-left: 18px }
  button { position: absolute; top: 2px; right: 4px; width: 32px; height: 32px; border: 0; background: none;
    color: inherit; font-size: 18px; cursor: pointer }
</style><aside role="status"><b>This preview cannot give the page:</b><ul></ul><button aria-label="Dismiss">×</button></aside>`;

const said = new Set<string>();
let box: HTMLElement | undefined;

function makeBox(): HTMLElement {
  const element = document.createElement('hermitsh-notices');
  element.style.setProperty('all', 'initial', 'important');
  const root = element.attachShadow({ mode: 'open' });
  root.innerHTML = MARKUP;
  root.querySelector('button')?.addEventListener('click', () => element.remove());
  return element;
}

export function lacks(what: string): void {
  if (said.has(what)) return;
  said.add(what);
  console.warn(`This preview cannot give the page ${what}.`);
  if (said.size > MOST_SHOWN) return;
  box ??= makeBox();
  box.shadowRoot?.querySelector('ul')?.append(Object.assign(document.createElement('li'), { textContent: what }));
  showNotices();
}

/** Also for a document that has been written anew. */
export function showNotices(): void {
  if (box) document.documentElement?.append(box);
}

export const lacksSite = (url: string): void => lacks(`${url.slice(0, 200)}, which is not on its server`);
