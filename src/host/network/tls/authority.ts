/** The system image has a link that is named after the hash of this. */
export const AUTHORITY_NAME = 'hermitsh gateway authority';

/** The sandbox's own bundle of authorities stands for the host's, so a program that names it asks for nothing special. */
export function isOwnAuthority(pem: string): boolean {
  const body = /^-+BEGIN CERTIFICATE-+\n((?:[A-Za-z\d+/]{4}|\n)+)[^-]*-+END CERTIFICATE-+\n$/.exec(pem)?.[1];
  return body !== undefined && atob(body).includes(AUTHORITY_NAME);
}
