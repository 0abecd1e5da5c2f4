import { lacksSite } from '../page/notices.ts';
import { navigate, onSite, site } from './host.ts';

const withoutFragment = (url: string): string => url.split('#')[0];

export function goTo(url: string): void {
  void navigate(new Request(url, { headers: { accept: 'text/html,*/*;q=0.8' } }));
}

/** The frame's own address is about:srcdoc, to which only a fragment can be added. */
export function goToFragment(url: string): void {
  location.replace(`about:srcdoc${new URL(url).hash || '#'}`);
}

function followLink(event: MouseEvent): void {
  const link = event.composedPath().find((node) => node instanceof Element && node.matches('a[href], area[href]'));
  const reference = (link as Element | undefined)?.getAttribute('href');
  if (event.defaultPrevented || typeof reference !== 'string' || /^\s*javascript:/i.test(reference)) return;
  event.preventDefault();
  const url = onSite(reference || site.base);
  if (!url) lacksSite(reference);
  else if (url.includes('#') && withoutFragment(url) === withoutFragment(site.url.href)) goToFragment(url);
  else goTo(url);
}

/** Whether it was for a server, and so is dealt with. */
function submit(form: HTMLFormElement, submitter: HTMLElement | null): boolean {
  const setting = (name: string): string =>
    submitter?.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(form, name) ?? '';
  const method = setting('method').toLowerCase();
  if (method === 'dialog') return false;
  const action = onSite(setting('action') || site.url.href);
  if (!action) {
    lacksSite(setting('action'));
    return true;
  }
  const data = new FormData(form, submitter);
  const fields = new URLSearchParams(
    [...data].map(([name, value]) => [name, typeof value === 'string' ? value.replace(/\r?\n/g, '\r\n') : value.name]),
  );
  const bodies: Record<string, BodyInit> = {
    'multipart/form-data': data,
    'text/plain': [...fields].map(([name, value]) => `${name}=${value}\r\n`).join(''),
  };
  const type = setting('enctype').toLowerCase();
  const body = Object.hasOwn(bodies, type) ? bodies[type] : fields;
  if (method === 'post') void navigate(new Request(action, { method, body }));
  else goTo(Object.assign(new URL(action), { search: String(fields) }).href);
  return true;
}

/** Listens last, so that the page's own handlers can cancel a click or a submission first. */
function afterPage<Type extends 'click' | 'submit'>(type: Type, listener: (event: WindowEventMap[Type]) => void): void {
  const listenAlongPath = (event: Event): void => {
    const done = new AbortController();
    for (const node of event.composedPath()) {
      // A handler that stops the event's propagation does not stop the browser from acting on it.
      const last = (seen: Event): void => {
        if (seen === event && (node === window || event.cancelBubble)) listener(event as WindowEventMap[Type]);
      };
      node.addEventListener(type, last, { signal: done.signal });
    }
    setTimeout(() => done.abort());
  };
  addEventListener(type, listenAlongPath, { capture: true });
}

export function relayNavigation(): void {
  afterPage('click', followLink);
  afterPage('submit', (event) => {
    if (!event.defaultPrevented && submit(event.target as HTMLFormElement, event.submitter)) event.preventDefault();
  });
  const browserSubmit = HTMLFormElement.prototype.submit;
  HTMLFormElement.prototype.submit = function (this: HTMLFormElement): void {
    if (!submit(this, null)) browserSubmit.call(this);
  };
}
