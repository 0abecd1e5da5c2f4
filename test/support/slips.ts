/** What a mistake in a script leaves in its stdout, where `2>&1` can put it. */
const MISTAKE = /command not found|syntax error|bad substitution|Try '.* --help'|^(Name|Syntax)Error: /;
/** Lines that only go on from another, or lead up to one. */
const CONTEXT = /^$|^\s|^Traceback |^Try '.* --help'/;

/**
 * The signs that a script did not do what its author meant. Both sides would fail alike, and the test would pass for
 * nothing. `errors` matches the complaints that are meant, as is any about the name "nope".
 */
export function slipsIn(
  { stdout, stderr, exitCode }: { stdout: string; stderr: string; exitCode: number | null },
  errors?: RegExp,
) {
  if (exitCode === null) return ['it did not finish'];
  if (stdout === '' && stderr === '') return ['it printed nothing to compare'];
  const complaints = [
    ...stderr.split('\n').filter((line) => !CONTEXT.test(line)),
    ...stdout.split('\n').filter((line) => MISTAKE.test(line)),
  ];
  return [...new Set(complaints)].filter((line) => !line.includes('nope') && !errors?.test(line));
}
