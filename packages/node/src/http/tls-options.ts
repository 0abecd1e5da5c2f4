import { nodeError } from '../core/errors.ts';

/** The host makes the connection. To ignore one of these would skip a check, or reach another server. */
const BEYOND_GATEWAY =
  `cert pfx crl checkServerIdentity secureContext secureOptions secureProtocol ciphers ecdhCurve sigalgs
  maxVersion pskCallback lookup createConnection socketPath`.split(/\s+/);

/** The header that has the host check the server against `ca`. Throws for a demand that the host cannot meet. */
export function tlsHeader(request: Loose, agent: Loose, host: string): string {
  const options = { ...request, ...agent?.options };
  const demands = [
    ...BEYOND_GATEWAY.filter((name: string): boolean => options[name]),
    ...(options.minVersion === 'TLSv1.3' ? ['minVersion'] : []),
    ...(options.servername && options.servername !== host ? ['servername'] : []),
  ];
  if (demands.length > 0)
    throw nodeError('ENOTSUP', `The sandbox's host makes TLS connections, and cannot use the option ${demands[0]}`);
  if (!options.ca) return '';
  const certificates = [options.ca].flat().map((pem: string | Uint8Array): string => Buffer.from(pem).toString());
  return `\r\nHermitsh-Ca: ${Buffer.from(certificates.join('\n')).toString('base64')}`;
}
