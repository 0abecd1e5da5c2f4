/** Strings become text nodes. Nothing is made from markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Names an element for the styles, and for a page's `::part()`. */
export function part<Type extends Element>(name: string, element: Type): Type {
  element.part.add(name);
  return element;
}

export function addStyles(root: DocumentOrShadowRoot, css: string): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
