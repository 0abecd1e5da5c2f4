import { Sandbox } from 'hermitsh';
import { describe, expect, onTestFinished, test } from 'vitest';
import { serveFolder } from '../support/static-server.ts';
import { BROWSERS, enter, eventually, press, screen, type Tab, useBrowser } from './tabs.ts';

const rootOf = (id: string) => `document.getElementById('${id}').shadowRoot`;
const partOf = (id: string, part: string) => `${rootOf(id)}.querySelector('[part=${part}]')`;
const shown = (tab: Tab, id: string, part: string) => tab.evaluate(`${partOf(id, part)}.textContent`);
const click = (tab: Tab, id: string) => tab.evaluate(`void ${partOf(id, 'button')}.click()`);
const stdoutOf = (tab: Tab, id: string) => tab.evaluate(`${id}.run().then(({ stdout }) => stdout, String)`);

describe.each(BROWSERS)('the elements in %s, from one script tag', { timeout: 300_000 }, (name) => {
  const open = useBrowser(name);

  async function visit(body: string, pages: Record<string, string> = {}) {
    pages['/index.html'] = `<!doctype html><script type="module" src="element.js"></script>${body}`;
    const server = await serveFolder('dist', { pages });
    onTestFinished(server.close);
    const tab = await open(server.url);
    await eventually(() => tab.evaluate(`Boolean(customElements.get('hermit-shell'))`)).toBe(true);
    return { tab, server };
  }

  test('an example is edited, run and stopped, and its output stays text', async () => {
    const { tab } = await visit(`<hermit-run id="one">
      <pre>
        for word in a b; do
          echo "&lt;img src=$word>"
        done
      </pre>
    </hermit-run>`);
    expect(await tab.evaluate('one.value')).toBe('for word in a b; do\n  echo "<img src=$word>"\ndone');
    await click(tab, 'one');
    await eventually(() => shown(tab, 'one', 'status')).toBe('Done');
    expect(await shown(tab, 'one', 'output')).toBe('<img src=a>\n<img src=b>\n');

    await tab.evaluate(`void ${partOf('one', 'editor')}.focus()`);
    await tab.evaluate(`void addEventListener('keydown', (event) => event.key === ';' && event.preventDefault())`);
    await press(tab, 'Control+a');
    await tab.keyboard.type(String.raw`printf '\e[1mlive\e[m' >&2; sleep 1000`);
    await press(tab, 'Control+Enter');
    await eventually(() => shown(tab, 'one', 'output')).toBe('live');
    await click(tab, 'one');
    await eventually(() => shown(tab, 'one', 'status')).toBe('Stopped');
    await tab.evaluate(`void (one.value = 'seq 100000; exit 3', one.run())`);
    await eventually(() => shown(tab, 'one', 'status')).toBe('Exit status 3');
    expect(await shown(tab, 'one', 'output')).toMatch(/^1\n2\n.*first 100000 characters are shown\.\]$/s);
  });

  test('files, programs and a snapshot come from attributes and children, and a name shares them', async () => {
    await using saved = await Sandbox.create({ files: { saved: 'saved\n' } });
    const { tab } = await visit(
      `<hermit-run id="one" sandbox="s" snapshot="state" files="data/linked.txt" programs="awk programs/jq/index.js">
        cat saved linked.txt deep/inline fetched; jq -n 1+1 | tee made
        <script type="text/plain" data-file="deep/inline">
          <b>
            inline
        </script>
      </hermit-run>
      <hermit-run id="two" sandbox="s"><i data-file="fetched" data-src="data/linked.txt"></i>cat made</hermit-run>
      <hermit-run id="apart">ls</hermit-run>`,
      { '/data/linked.txt': 'linked\n', '/state': (await saved.snapshot()) as never },
    );
    expect(await stdoutOf(tab, 'one')).toBe('saved\nlinked\n<b>\n  inline\nlinked\n2\n');
    expect(await stdoutOf(tab, 'two')).toBe('2\n');
    expect(await stdoutOf(tab, 'apart')).toBe('');
    await tab.evaluate(`void document.body.insertAdjacentHTML('beforeend',
      '<hermit-run id="late" sandbox="s">cat made a/b<p data-file="a/b">late</p></hermit-run>' +
      '<hermit-run id="later" sandbox="s" snapshot="other"></hermit-run>')`);
    expect(await stdoutOf(tab, 'late')).toBe('2\nlate\n');
    expect(await stdoutOf(tab, 'later')).toMatch(/the sandbox s has started/);
  });

  test('what cannot be loaded is named, and tried again', async () => {
    const pages: Record<string, string> = {};
    const { tab } = await visit(
      `<hermit-run id="one" files="absent">cat absent</hermit-run><hermit-shell id="two" programs="nonesuch"></hermit-shell>`,
      pages,
    );
    await eventually(() => shown(tab, 'one', 'status')).toMatch(/cannot fetch http.*\/absent: it answered 404$/);
    await eventually(() => shown(tab, 'two', 'status')).toMatch(/there is no command nonesuch$/);
    pages['/absent'] = 'here';
    expect(await stdoutOf(tab, 'one')).toBe('here');
  });

  test('nothing loads until it is scrolled to, and the last to leave disposes of the sandbox', async () => {
    const { tab, server } = await visit(
      `<div style="height: 5000px"></div><hermit-run id="one" autorun>echo $((6 * 7))</hermit-run>`,
    );
    await tab.evaluate('new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 300)))');
    expect(server.requests.filter((path) => /\.(js|wasm)$/.test(path))).toEqual(['/element.js']);
    await tab.evaluate('void one.scrollIntoView()');
    await eventually(() => shown(tab, 'one', 'output')).toBe('42\n');
    expect(server.requests).not.toContain('/shell-view.js');

    const codeAfter = (change: string) =>
      tab.evaluate(`one.load().then(async (sandbox) => {
        ${change};
        await new Promise((resolve) => setTimeout(resolve));
        return sandbox.exec('true').then(() => 'alive', ({ code }) => code);
      })`);
    expect(await codeAfter('document.body.prepend(one)')).toBe('alive');
    expect(await codeAfter('one.remove()')).toBe('DISPOSED');
  });

  test("a terminal types its text, takes keys, shares files and follows the page's theme", async () => {
    const { tab } = await visit(`<style>.dark { color: oklch(0.95 0 0) }</style><input id="before">
      <hermit-shell id="term" sandbox="s">echo $((6 * 7))</hermit-shell>
      <hermit-run id="one" sandbox="s">cat typed</hermit-run>`);
    const lines = () => screen(tab, rootOf('term'));
    await eventually(lines).toMatch(/\n42\n.*\$$/);
    await tab.click('#term');
    await enter(tab, 'echo hello >typed; echo go; cat');
    await eventually(lines).toMatch(/\ngo$/);
    expect(await stdoutOf(tab, 'one')).toBe('hello\n');
    expect(await tab.evaluate(`term.run('echo no')`)).toBe(false);
    await press(tab, 'Control+d');
    await eventually(lines).toMatch(/\$$/);
    expect(await tab.evaluate(`term.run('echo yes')`)).toBe(true);
    await eventually(lines).toMatch(/\nyes\n/);
    await eventually(() => tab.evaluate(`term.run('read -t 0.2 x\\necho "[$x] a\\tb" | cat -T')`)).toBe(true);
    await eventually(lines).toMatch(/\n\[\] a\^Ib\n/);
    await press(tab, 'Shift+Tab');
    expect(await tab.evaluate('document.activeElement.id')).toBe('before');

    const background = () =>
      tab.evaluate(`getComputedStyle(${rootOf('term')}.querySelector('.hermit-terminal')).backgroundColor`);
    expect(await background()).toBe('rgb(255, 254, 252)');
    await tab.evaluate(`void (document.body.className = 'dark')`);
    await eventually(background).toBe('rgb(26, 29, 34)');
    await tab.evaluate(`void term.setAttribute('theme', 'light')`);
    await eventually(background).toBe('rgb(255, 254, 252)');
  });
});
