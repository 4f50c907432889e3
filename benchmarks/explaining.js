// Whether `explain` puts the planted cause first, and whether the gate of `compare` trips when it should.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, here, printTable, scratchFolder, timed } from './harness.js';

/** A class's name begins with its planted cause. */
function explainEach(files) {
  const rows = files.flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/^public (?:unsafe )?class (\w+)/gm)].map(([, name]) => {
      const { stdout, seconds } = timed(process.execPath, [cli, 'explain', file, '--filter', `${name}.*`, '--json']);
      const findings = JSON.parse(stdout).cases.find((each) => each.findings)?.findings ?? [];
      const isRight = findings.length > 0 && name.toLowerCase().startsWith(findings[0].kind.replace('-', ''));
      const all = findings.map(({ kind, share }) => `${kind} ${Math.round(share * 100)}%`).join(', ');
      return [name, isRight ? 'yes' : 'no', all || 'none', seconds.toFixed(1)];
    }),
  );
  printTable(['Pair', 'Right one first', 'Findings', 'Seconds'], rows);
  console.log(`${rows.filter(([, right]) => right === 'yes').length} of ${rows.length}\n`);
}

const examples = join(here, '..', 'examples', 'causes');
export const causes = () => explainEach(readdirSync(examples).map((name) => join(examples, name)));
export const freshCauses = () => explainEach([join(here, 'Fresh.cs')]);

const bodies = [
  'long x = seed; for (int i = 0; i < ROUNDS; i++) x = x * 31 + (x >> 3); return x;',
  'long x = 0; for (int i = 0; i < ROUNDS; i++) x += table[i & 255]; return x;',
  'double x = seed; for (int i = 0; i < ROUNDS; i++) x = Math.Sqrt(x + i); return (long)x;',
  'long x = 0; for (int i = 0; i < ROUNDS; i++) x += (kept = new int[4]).Length; return x;',
  'long x = 0; for (int i = 0; i < ROUNDS; i++) x += long.Parse(text); return x;',
];

/** Thirty cases of five kinds, of which one may do 10% more. */
function suite(slower) {
  const methods = Array.from(
    { length: 30 },
    (_, i) => `[Benchmark] public long M${i}() { ${bodies[i % 5].replace('ROUNDS', i === slower ? 1100 : 1000)} }`,
  );
  const fields =
    'long seed = 3; int[]? kept; string text = "12345"; Dictionary<int, int> table = Enumerable.Range(0, 256).ToDictionary(i => i);';
  return `using BenchmarkDotNet.Attributes;\npublic class Suite { ${fields}\n${methods.join('\n')} }`;
}

/** One comparison of the suite with itself, or with case `slower` doing more. */
function gateRun(slower) {
  const [old, current] = ['Old.cs', 'New.cs'].map((name) => join(scratchFolder(), name));
  writeFileSync(old, suite(-1));
  writeFileSync(current, suite(slower));
  const began = performance.now();
  const { stdout } = spawnSync(process.execPath, [cli, 'compare', old, current, '--fail-above', '5%', '--json'], {
    encoding: 'utf8',
  });
  const names = JSON.parse(stdout).gate.tripped.map(({ name }) => name);
  const planted = `Suite.M${slower}`;
  return [
    slower < 0 ? 'none' : planted,
    slower < 0 ? '' : names.includes(planted) ? 'yes' : 'no',
    names.filter((name) => name !== planted).length,
    ((performance.now() - began) / 1000).toFixed(0),
  ];
}

/** ROUNDS sets how many runs there are with unchanged code, and as many with a slower case. */
export function gate() {
  const rows = Array.from({ length: Number(process.env.ROUNDS ?? 20) }, (_, run) => [gateRun(-1), gateRun(run)]).flat();
  printTable(['Planted in', 'Caught', 'False alarms', 'Seconds'], rows);
}
