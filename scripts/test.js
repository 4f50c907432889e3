// npm test [-- VITEST ARGS]: sets up, lints unless some tests are singled out, and runs the tests.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildIfStale, ensureSdk, root } from './setup.js';

const args = process.argv.slice(2);
buildIfStale();
// It installs while the other installers run.
const browser = (await import('./browser.js')).installBrowser();
const env = await ensureSdk();
// The linters keep one core busy at most, so the rest does not wait for them.
const linted =
  args.length === 0
    ? once(spawn(process.execPath, [join(root, 'scripts', 'lint.js')], { stdio: ['ignore', 2, 2] }), 'exit')
    : [0];
const { cacheRoot } = await import('../dist/host/cache.js');
const { condaCommand } = await import('../dist/host/install-sdk.js');
const { onPath, rootInPrefix } = await import('../dist/host/dotnet.js');

/** A conda-forge package in an environment of its own, or undefined where it cannot be had. */
function fromConda(name, specification, check) {
  const prefix = join(cacheRoot(), 'test-tools', name);
  const command = condaCommand(prefix, specification);
  if (!existsSync(check(prefix)) && command) {
    console.error(`Installing ${specification} for the tests.`);
    rmSync(prefix, { recursive: true, force: true });
    spawnSync(command.file, command.args, { stdio: ['ignore', 2, 2] });
  }
  return existsSync(check(prefix)) ? prefix : undefined;
}

const net8 = fromConda('net8', 'dotnet-runtime=8.0', (prefix) => join(rootInPrefix(prefix), 'shared'));
const mono = fromConda('mono', 'mono=6.12', (prefix) => join(prefix, 'bin', 'mono'));
const program = (name, specification) =>
  onPath(name) ?? join(fromConda(name, specification, (prefix) => join(prefix, 'bin', name)) ?? '', 'bin', name);
const [perf, valgrind] = [program('perf', 'linux-perf'), program('valgrind', 'valgrind')];
const actionlint = program('actionlint', 'actionlint');
await browser;
const scratch = mkdtempSync(join(tmpdir(), 'jitlens-test-'));
const resultFile = join(scratch, 'result.json');
const vitest = [
  join(root, 'node_modules', 'vitest', 'vitest.mjs'),
  'run',
  '--reporter=default',
  '--reporter=json',
  `--outputFile=${resultFile}`,
];
const { status } = spawnSync(process.execPath, [...vitest, ...args], {
  cwd: root,
  stdio: 'inherit',
  env: {
    ...env,
    TMPDIR: scratch,
    JITLENS_NO_LOCK: '1',
    JITLENS_CACHE: join(scratch, 'cache'),
    ...(existsSync(perf) && { JITLENS_TEST_PERF: perf }),
    ...(existsSync(valgrind) && { JITLENS_VALGRIND: valgrind }),
    ...(existsSync(actionlint) && { JITLENS_TEST_ACTIONLINT: actionlint }),
    ...(mono && { JITLENS_MONO: join(mono, 'bin', 'mono') }),
    ...(net8 && { JITLENS_TEST_NET8: rootInPrefix(net8) }),
  },
});

const tests = existsSync(resultFile)
  ? JSON.parse(readFileSync(resultFile, 'utf8')).testResults.flatMap((file) => file.assertionResults)
  : [];
rmSync(scratch, { recursive: true, force: true });
const count = (wanted) => tests.filter((test) => test.status === wanted).length;
const skipped = tests.filter((test) => test.status !== 'passed' && test.status !== 'failed');
if (args.length === 0) for (const test of skipped) console.log(`Skipped: ${test.fullName}`);
console.log(`${count('passed')} passed, ${count('failed')} failed, ${skipped.length} skipped`);
const [lintStatus] = await linted;
if (lintStatus !== 0) console.log('The lint failed: see "npm run lint".');
// In CI every tool can be had, so a skip hides a test, unless it is a long one that was not asked for.
const hidden = skipped.filter((test) => process.env.JITLENS_TEST_LONG || !test.tags.includes('long'));
process.exitCode = status === 0 && lintStatus === 0 && !(process.env.CI && hidden.length > 0) ? 0 : 1;
