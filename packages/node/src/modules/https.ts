import { clientFor } from '../http/client.ts';

export default clientFor('https:');
