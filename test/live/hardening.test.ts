// Kills, full disks, damaged caches and runs side by side.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { report } from '../../src/index.js';
import { seededRandom } from '../../src/stats/random.js';
import {
  commitAll,
  example,
  fixture,
  folderWith,
  git,
  jitlens,
  jsonOf,
  main,
  marked,
  start,
  startProcess,
  withOwnCompiler,
} from '../cli.js';

/** Its allocated bytes tell which version was measured. */
const source = (length) =>
  `using BenchmarkDotNet.Attributes;\npublic class T { [Benchmark] public byte[] A() => new byte[${length}]; }`;
const bytesOf = ({ cases }) => cases.map(({ allocatedBytes }) => allocatedBytes - 24);
const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

test('killed at random moments, it leaves a whole saved run, no process, no temporary file and nothing stale', async () => {
  const [cwd, random, MARK] = [folderWith(), seededRandom(5), `random${process.pid}`];
  const env = { JITLENS_CACHE: folderWith(), TMPDIR: folderWith(), MARK, ...withOwnCompiler };
  const args = ['bench', 'T.cs', '--launchCount', '3', '--out', 'run.json', '--json'];
  writeFileSync(join(cwd, 'run.json'), readFileSync(fixture('run-format-1.json')));
  for (let round = 1; round <= Number(process.env.KILLS ?? 4); round++) {
    writeFileSync(join(cwd, 'T.cs'), source(8 * round));
    const running = start(args, { cwd, env });
    if (round % 3 === 0) {
      const probes = () =>
        marked(MARK).filter(({ line }) => line.includes('jitlens.probe.dll') && !line.includes('csc.dll'));
      const [{ pid }] = await vi.waitFor(
        () => (probes().length > 0 ? probes() : Promise.reject(new Error('No probe yet'))),
        { timeout: 60_000, interval: 5 },
      );
      await setTimeout(100 * random());
      spawnSync('kill', ['-9', pid]);
      expect((await running.done).stderr).not.toContain('bug');
    } else {
      await setTimeout(2500 * random());
      running.child.kill('SIGKILL');
      await running.done;
    }
    await vi.waitFor(() => expect(marked(MARK)).toEqual([]), 10_000);
    expect((await report({ runs: [join(cwd, 'run.json')] })).groups.length).toBeGreaterThan(0);
  }
  writeFileSync(join(cwd, 'T.cs'), source(800));
  expect(bytesOf(await jsonOf(args, { cwd, env }))).toEqual([800]);
  const scratch = readdirSync(join(env.JITLENS_CACHE, 'scratch')).filter((name) => !name.startsWith('trimmed'));
  expect([scratch, readdirSync(env.TMPDIR), readdirSync(cwd)]).toEqual([[], [], ['T.cs', 'run.json']]);
});

test('two runs share an empty cache; a damaged one is mended; a git hook’s variables do no harm', async () => {
  const [cwd, env] = [folderWith({ 'T.cs': source(8) }), { JITLENS_CACHE: folderWith() }];
  commitAll(cwd);
  writeFileSync(join(cwd, 'T.cs'), source(16));
  git(cwd, 'add', '.');
  const hook = { GIT_DIR: join(cwd, '.git'), GIT_INDEX_FILE: join(cwd, '.git', 'index') };
  const compare = async () =>
    bytesOf(await jsonOf(['compare', 'T.cs', '--launchCount', '1'], { cwd, env: { ...env, ...hook } }));
  expect(await Promise.all([compare(), compare()])).toEqual([
    [8, 16],
    [8, 16],
  ]);
  expect([git(cwd, 'status', '--porcelain'), git(cwd, 'symbolic-ref', 'HEAD')]).toEqual([
    'M  T.cs\n',
    expect.stringContaining('refs/heads'),
  ]);

  for (const file of filesUnder(env.JITLENS_CACHE)) writeFileSync(file, file.endsWith('T.cs') ? source(24) : 'damaged');
  expect(await compare()).toEqual([8, 16]);
  for (const kind of readdirSync(env.JITLENS_CACHE))
    expect(statSync(join(env.JITLENS_CACHE, kind)).mode & 0o77).toBe(0);
});

test('the cache keeps to its limit, oldest first, and can be cleared; what is not its own stays', async () => {
  const [old, newer] = ['a', 'b'].map((digit) => `files/${digit.repeat(24)}`);
  const megabyte = Buffer.alloc(1e6);
  const cache = folderWith({ [`${old}/x`]: megabyte, [`${newer}/x`]: megabyte, 'files/mine/x': megabyte, 'sdk/x': '' });
  for (const [i, entry] of [old, newer].entries()) utimesSync(join(cache, entry), 1000 + i, 1000 + i);
  const doctor = (...args) =>
    jitlens(['doctor', '--dotnet', cache, ...args], { env: { JITLENS_CACHE: cache, JITLENS_CACHE_MB: '1' } });
  const left = () => [old, newer, 'files/mine', 'sdk'].map((entry) => existsSync(join(cache, entry)));
  expect((await doctor()).stdout).toContain('1 MB of at most 1 MB');
  expect(left()).toEqual([false, true, true, true]);

  const { machineKey } = await import('../../src/host/cache.js');
  const running = join(cache, 'scratch', `${machineKey}-${process.pid}-5`);
  mkdirSync(running);
  await doctor('--clear-cache');
  expect(left()).toEqual([false, true, true, true]);
  execFileSync('rmdir', [running]);
  await doctor('--clear-cache');
  expect(left()).toEqual([false, false, true, true]);
});

describe.skipIf(spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status !== 0)(
  'on a small tmpfs (needs unshare)',
  () => {
    const file = example('Fill.cs');
    /** In the script, `j` is jitlens and the folder `small` has these mount options. */
    const within = (options, script) =>
      startProcess(
        'unshare',
        [
          '--map-root-user',
          '--mount',
          'sh',
          '-c',
          `j() { "$NODE" "$MAIN" "$@"; }; mkdir small && mount -t tmpfs -o ${options} none small && ${script}`,
        ],
        {
          env: { NODE: process.execPath, MAIN: main, FILE: file, ...withOwnCompiler },
        },
      ).done;

    test.for([
      ['ro', /Cannot use the cache.*read-only[\s\S]*JITLENS_CACHE/],
      ['size=16k', /no space left|disk is full/i],
    ])('a cache that is %s gets a clear refusal', async ([options, message]) => {
      const { code, stderr } = await within(options, 'JITLENS_CACHE=small j bench "$FILE"');
      expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
      expect(stderr).not.toMatch(/bug|^ +at /m);
    });

    test('a run that cannot be saved leaves the older one whole, and can be saved elsewhere without measuring again', async () => {
      const bench = 'j bench "$FILE" --launchCount 1';
      const { stdout, stderr } = await within(
        'size=4k',
        `echo older > small/run.json; ${bench} --out small/run.json; ls small; cat small/run.json; ${bench} --resume --out run.json`,
      );
      expect(stderr).toMatch(/the disk is full.\n.*--resume/);
      expect(stdout).toMatch(/^run.json\nolder\n[\s\S]*Resumed: 1 of 1/);
    });
  },
);
