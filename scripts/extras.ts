/** The optional packages that `npm test` leaves to `npm run test:extras`, and that are built only when named. */
export const EXTRAS: readonly string[] = ['perl', 'python-data', 'toolbox'];
