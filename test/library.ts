// Calls the library in this process, which saves the half second that the command takes to start.
import { bench, listCases, summarize, UserError } from '../src/index.js';
import { finderOf } from './cli.js';

/** The run that a library function gives, with what `--json` would print for it. `find` takes the end of a name. */
export async function resultsOf(pending) {
  const run = await pending;
  const { cases, notes } = summarize(run);
  return { run, cases, notes, find: finderOf(cases) };
}

export const casesOf = async (pending) => (await resultsOf(pending)).cases;

/** Benchmarks a target, with one process for each case unless the options say otherwise. */
export const measure = (target, options = {}) => resultsOf(bench({ target, launchCount: 1, ...options }));

export const namesIn = async (target, options = {}) =>
  (await listCases({ target, ...options })).cases.map(({ name }) => name);

/** The text with which a call is refused, as the command would print it. Any other outcome fails the test. */
export async function refusalOf(pending) {
  try {
    await pending;
  } catch (error) {
    if (error instanceof UserError) return [error.message, error.remedy].filter(Boolean).join('\n');
    throw error;
  }
  throw new Error('The call was not refused.');
}

/** Whether listing a target's cases starts a build. That build is stopped at once. */
export async function wouldBuild(target) {
  const stop = new AbortController();
  const onProgress = ({ phase }) => phase === 'building' && stop.abort();
  await listCases({ target, signal: stop.signal, onProgress }).catch((error) => {
    if (!stop.signal.aborted) throw error;
  });
  return stop.signal.aborted;
}

/** Sets environment variables for the library, and for the processes that it starts, until the work is done. */
export async function withEnv(variables, work) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  }
}
