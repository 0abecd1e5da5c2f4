/** What a frame shows while it has no page. */

export const escapeHtml = (text: string): string => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const FILLING = 'position:fixed;inset:0;width:100%;height:100%;border:0';

const STYLE = `${FILLING};box-sizing:border-box;margin:0;padding:24px;background:#fff;color:#555;font:14px/1.5 system-ui,sans-serif;overflow-wrap:anywhere`;

export const statusMarkup = (text: string): string => `<p role="status" style="${STYLE}">${escapeHtml(text)}</p>`;

export const LOADING = statusMarkup('Loading…');
