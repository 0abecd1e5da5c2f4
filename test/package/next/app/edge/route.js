import { job } from '../../job.js';

export const runtime = 'edge';
export const POST = async (request) => new Response(await job(request.body));
