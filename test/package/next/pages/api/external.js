import { job } from '../../job.js';

// Next does not bundle what this router imports, as with its setting serverExternalPackages.
export default async (request, response) => response.send(await job(request.body));
