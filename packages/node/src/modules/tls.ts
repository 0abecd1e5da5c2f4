// Encryption is the host's work: see http/connect.ts. Packages load this module without using it.
export default { rootCertificates: [] };
