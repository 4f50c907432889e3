// Cut files, full disks and hostile text, without .NET.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { viewOf } from '../../src/analysis/view.js';
import { requireTraceUntil } from '../../src/collectors/recording/losses.js';
import { gc, profile, UserError } from '../../src/index.js';
import { renderTables } from '../../src/render/terminal.js';
import { fixture, folderWith, jitlens, kindsOf, main, root, startProcess } from '../cli.js';
import { casesOf } from '../library.js';
import { runOf, steady } from '../runs.js';
import { hasSmallDisk, onSmallDisk } from '../small-disk.js';

const recorded = (...parts) => gunzipSync(readFileSync(fixture('recordings', ...parts)));
const cutTo = (bytes, share) => bytes.subarray(0, Math.floor(bytes.length * share));
const savedProfile = fixture('runs', 'profile.json');

describe('a recording from another tool', () => {
  const trace = recorded('split', 'eventpipe.nettrace.gz');
  /** Returns all that the command would say about a file: its refusal, or its table. */
  async function textFor(command, name, bytes) {
    const target = join(folderWith({ [name]: bytes }), name);
    const run = await command({ target }).catch((error) => error);
    if (run instanceof UserError) return `${run.message}\n${run.remedy}`;
    return renderTables(viewOf(run), run.sessions, run.notes, (_, plain) => plain);
  }

  test.for([0, 0.00002, 0.02, 0.3, 0.999])(
    'a trace cut to a share of %f says so, and how to record again',
    async (share) => {
      const text = await textFor(profile, 'a.nettrace', cutTo(trace, share));
      expect(text).toMatch(/is cut off[\s\S]*Record (it )?again/);
      expect(text).not.toMatch(/tenth of a second|--providers/);
    },
  );

  test('a whole trace has no such caveat', async () => {
    const [whole] = await casesOf(profile({ target: join(folderWith({ 'a.nettrace': trace }), 'a.nettrace') }));
    expect([whole.status, kindsOf(whole)]).toEqual(['ok', ['safepoint-bias']]);
  });

  test('a profile fails if most samples have lost their names', async () => {
    const dump = readdirSync(fixture('recordings', 'split')).find((name) => name.startsWith('jit-'));
    const files = {
      'perf.data': recorded('split', 'perf.data.gz'),
      [dump.replace('.gz', '')]: cutTo(recorded('split', dump), 0.02),
    };
    const { code, stdout } = await jitlens(['profile', 'perf.data'], { cwd: folderWith(files) });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/have no method name.*jitdump is cut off/)]);
  });

  test('gc does not say that the collector never ran in a cut trace', async () => {
    const whole = recorded('survivors', 'gc.nettrace.gz');
    for (const share of [0.02, 0.1]) {
      const text = await textFor(gc, 'a.nettrace', cutTo(whole, share));
      expect(text).toContain('is cut off');
      expect(text).not.toContain('did not run');
    }
  });

  test.for(['a.netperf', 'a.nettrace'])('the old format in %s is refused with the name of the new', async (name) => {
    expect(await textFor(profile, name, Buffer.from('\x14\0\0\0!FastSerialization.1', 'latin1'))).toMatch(
      /successor, \.nettrace[\s\S]*dotnet-trace collect/,
    );
  });
});

test('a process that ended well must have a trace of all its run', () => {
  expect(() => requireTraceUntil(9, undefined, undefined)).toThrow(/wrote no trace/);
  expect(() => requireTraceUntil(9, 'trace', { firstNs: 1, lastNs: 5 })).toThrow(/cut off.*disk/);
  expect(() => requireTraceUntil(9, 'trace', { firstNs: 1, lastNs: 10 })).not.toThrow();
});

describe.skipIf(process.platform !== 'linux')('standard output', () => {
  const inShell = (script) =>
    startProcess('bash', ['-o', 'pipefail', '-c', script, 'bash', process.execPath, main, savedProfile]).done;

  test.for(['report "$3" --json', 'report "$3"', '--help'])('%s fails if it cannot be written', async (command) => {
    const { code, stderr } = await inShell(`"$1" "$2" ${command} > /dev/full`);
    expect([code, stderr]).toEqual([2, 'Cannot write to standard output: the disk is full.\n']);
  });

  test('a reader may leave early', async () => {
    expect(await inShell('"$1" "$2" report "$3" --json | true')).toMatchObject({ code: 0, stderr: '' });
  });
});

describe.skipIf(!hasSmallDisk)('on a disk with room for only a part', () => {
  test.for(['--json >', '--out', '--html'])('report %s fails', async (flag) => {
    const { code, stderr } = await onSmallDisk('size=4k', `j report "${savedProfile}" ${flag} small/file`);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^Cannot write .*: the disk is full\.\n$/)]);
  });

  test('the cache can be cleared when no folder can be made', async () => {
    const entry = `small/files/${'a'.repeat(24)}`;
    const { stdout } = await onSmallDisk(
      'nr_inodes=3',
      `mkdir -p ${entry}; JITLENS_CACHE=small j doctor --dotnet small --clear-cache > /dev/null; ls small/files; echo end`,
    );
    expect(stdout).toBe('end\n');
  });
});

test('no exported file holds a character that a terminal would obey', async () => {
  const hostile = 'A\x1b[2J\x07\x9b31m\r\u202eB';
  const run = runOf([
    steady('M', [10, 11, 12], { name: hostile, title: hostile, parameters: [{ name: 'P', text: hostile }] }),
  ]);
  const hostileProfile = readFileSync(savedProfile, 'utf8').replaceAll('System.', JSON.stringify(hostile).slice(1, -1));
  const cwd = folderWith({ 'run.json': JSON.stringify(run), 'profile.json': hostileProfile });
  const tables = '--json --out out/run --html out/page --artifacts out --exporters json csvmeasurements';
  const profiles = '--speedscope out/speedscope --folded out/folded';
  const { stdout } = await jitlens(['report', 'run.json', ...tables.split(' ')], { cwd });
  await jitlens(['report', 'profile.json', ...profiles.split(' ')], { cwd });
  const files = readdirSync(join(cwd, 'out'), { recursive: true }).filter((name) => name !== 'results');
  expect(files).toHaveLength(8);
  for (const text of [stdout, ...files.map((name) => readFileSync(join(cwd, 'out', name), 'utf8'))]) {
    expect(text).toContain('2J');
    expect(text.match(/[^\P{Cc}\n\t]|\u202e/gu)).toBeNull();
  }
  expect(JSON.parse(stdout).cases[0].name).toBe(hostile);
});

test.skipIf(process.platform === 'win32')('a suspension fires no timeout, and its work is repeated', () => {
  const script = `
    import { spawn } from 'node:child_process';
    import { once } from 'node:events';
    import { repeatIfSuspended, setAwakeTimeout } from './dist/host/clock.js';
    const cancel = setAwakeTimeout(() => console.log('timed out'), 1500);
    let attempts = 0;
    const suspend = () => once(spawn('sh', ['-c', 'kill -STOP $PPID; sleep 2; kill -CONT $PPID']), 'exit');
    await repeatIfSuspended(async () => ++attempts === 1 && suspend(), () => console.log('disturbed'));
    await new Promise((resolve) => setTimeout(resolve, 20));
    cancel();
    setAwakeTimeout(() => console.log(attempts + ' attempts'), 1);`;
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: root,
    encoding: 'utf8',
  });
  expect(stdout).toBe('2 attempts\n');
});
