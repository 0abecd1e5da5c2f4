import { job } from '../../job.js';

export default async function Page({ searchParams }) {
  return <pre>{await job((await searchParams).input)}</pre>;
}
