import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { findValgrind } from '../../src/collectors/counting/callgrind.js';
import {
  benchJson,
  dotnet,
  fixture,
  folderWith,
  hasMono,
  jitlens,
  jsonOf,
  kindsOf,
  root,
  sourceFile,
  withNet8,
} from '../cli.js';

const [counted, memory, regions] = [fixture('Counted.cs'), join(root, 'examples', 'Memory.cs'), fixture('Regions.cs')];
const valgrind = findValgrind();
const noValgrind = { env: { JITLENS_VALGRIND: '/absent' } };
const named = ({ cases }, ending) => cases.find(({ name }) => name.endsWith(ending));

function lineWith({ lines }, file, text) {
  const number =
    readFileSync(file, 'utf8')
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1;
  return lines.find((each) => each.line === number && each.file.endsWith(file.split('/').at(-1)));
}

describe('stepping, without valgrind', () => {
  let run = { cases: [] };
  beforeAll(async () => {
    run = await jsonOf(['count', counted], noValgrind);
  });

  test('one more instruction in a loop of 137 rounds is 137 more, and no other count changes', () => {
    const [short, long] = ['.Loop', '.LongerLoop'].map((name) => named(run, name).counters);
    expect(short.instructions).toMatchObject({ exact: true, source: 'stepped' });
    expect(long.instructions.value - short.instructions.value).toBe(137);
    for (const name of ['branches', 'loads', 'stores']) expect(long[name]).toEqual(short[name]);
    expect(short.conditionalBranches.value).toBe(138);
  });

  test('hits and calls', () => {
    expect(lineWith(named(run, '.Loop'), counted, 'x *= x + 3').hits).toBe(137);
    expect(lineWith(named(run, '.Loop'), counted, 'long x = 1').hits).toBe(1);
    expect(named(run, 'Lookups').calls).toContainEqual({ name: 'Counted.Find(int)', count: 100 });
  });

  test('100 fresh pages are 100 faults', () =>
    expect(named(run, 'Pages').counters.pageFaults.value).toBeCloseTo(100, 0));

  test('an allocation is not called exact', () =>
    expect(named(run, 'Allocates').counters.instructions.exact).toBe(false));

  test('a thread, a fault or an exception costs one case its counts, with the reason', () => {
    expect(named(run, 'StartsThread').counters.instructions.unavailable).toMatch(/thread/);
    expect(kindsOf(named(run, 'StartsThread'))).toContain('other-threads');
    expect(named(run, 'Faults').counters.instructions.unavailable).toMatch(/NullReferenceException/);
    expect(named(run, 'Faults').counters.cpuTime.value).toBeGreaterThan(0);
    expect(named(run, 'Throws')).toMatchObject({ status: 'failed', message: expect.stringContaining('on purpose') });
  });

  test('misses come from the CPU, or are unavailable with the remedy', () => {
    const { source, unavailable } = named(run, '.Loop').counters.branchMisses;
    expect(source ?? unavailable).toMatch(/^hardware$|apt install valgrind/);
  });

  test('a line does not take on the hits of a loop that is inlined into it', async () => {
    const [sorted] = (await jsonOf(['count', memory, '-f', '*.Sorted', '--source', 'stepped'])).cases;
    expect(lineWith(sorted, memory, 'int Sorted()').hits).toBe(1);
    expect(lineWith(sorted, memory, 'value >= 128').hits).toBe(16_384);
  });

  test.for([
    ['.NET 8', 'net8.0', withNet8],
    ['Mono', 'mono', hasMono && {}],
  ])('on %s', { tags: 'long' }, async ([, runtime, env], { skip }) => {
    if (!env) skip();
    const file = sourceFile(`public class T { int rounds = 137;
      [Benchmark] public long Loop() { long x = 1; for (int i = rounds; i != 0; i--) x *= x + 3; return x; } }`);
    const [{ counters }] = (await jsonOf(['count', file, '-r', runtime, '--source', 'stepped'], { env })).cases;
    expect(counters.instructions.exact).toBe(true);
    // Mono also polls for the collector in each round.
    expect(Math.floor(counters.conditionalBranches.value / 137)).toBe(runtime === 'mono' ? 2 : 1);
  });
});

describe.skipIf(!valgrind.ok)('callgrind', () => {
  test("agrees with stepping, whatever the user's defaults for valgrind are", async () => {
    const env = { VALGRIND_OPTS: '--leak-check=full' };
    const by = async (source) =>
      (await jsonOf(['count', counted, '-f', '*Lookups', '--source', source], { env })).cases[0];
    const [stepped, simulated] = await Promise.all([by('stepped'), by('callgrind')]);
    for (const name of ['instructions', 'branches', 'conditionalBranches', 'loads', 'stores'])
      expect(simulated.counters[name]).toEqual({ ...stepped.counters[name], source: 'callgrind' });
  });

  test('puts the misses of a walk by column, and of shuffled data, on their lines', async () => {
    const of = async (name) => (await jsonOf(['count', memory, '-f', name, '--source', 'callgrind'])).cases[0];
    const [column, shuffled] = await Promise.all([of('*ByColumn'), of('*Shuffled')]);
    // Every step of 2 KB misses, and so does every second guess.
    const worst = column.lines.toSorted((a, b) => b.l1Misses - a.l1Misses)[0];
    expect(readFileSync(memory, 'utf8').split('\n')[worst.line - 1]).toContain('cells[row * Size + column]');
    expect(worst.l1Misses / 512 ** 2).toBeCloseTo(1, 1);
    expect(lineWith(shuffled, memory, 'value >= 128').branchMisses / 16_384).toBeCloseTo(0.5, 1);
    // In order, only the first int of each 64 bytes misses.
    expect(shuffled.counters.l1Misses.value / 1024).toBeCloseTo(1, 1);
  });

  test('an engine that crashes, or that would measure unoptimized code, gives a reason and no count', {
    tags: 'long',
  }, async () => {
    const folder = folderWith({
      crash: '#!/bin/sh\necho "servers=[$DEBUGINFOD_URLS]" >&2; kill -SEGV $$\n',
      low: `#!/bin/bash\nexec '${valgrind.value}' "\${@/--aspace-minaddr=*/--quiet}"\n`,
    });
    const [crash, low] = await Promise.all(
      ['crash', 'low'].map(async (name) => {
        chmodSync(join(folder, name), 0o755);
        const env = { JITLENS_VALGRIND: join(folder, name), DEBUGINFOD_URLS: `file://${folder}` };
        return (await jsonOf(['count', counted, '-f', '*.Loop', '--source', 'callgrind'], { env })).cases[0].counters;
      }),
    );
    expect(crash.instructions.unavailable).toMatch(/Callgrind failed.*servers=\[\]/);
    expect(crash.cpuTime.value).toBeGreaterThan(0);
    expect(low.instructions.unavailable).toMatch(/low addresses/);
  });

  test("counts a program's regions, also after a loop has moved to optimized code", { tags: 'long' }, async () => {
    const run = await jsonOf(['count', regions, '--source', 'callgrind', '--', '30000', '1000']);
    const divide = run.cases.find(({ region }) => region?.name === 'divide');
    expect(divide.region.entries).toBe(2);
    expect(lineWith(divide, regions, 'long.MaxValue').hits).toBe(60_000);
    expect(lineWith(divide, regions, 'new byte[size]')).toBeUndefined();
    expect(lineWith(run.cases[0], regions, 'new byte[size]').hits).toBe(200);
  });
});

describe("the kernel's counters", () => {
  test('software events take the same path as hardware ones, and a missing one has its reason', async () => {
    const flags = ['-f', '*Pages', '--source', 'hardware', '--counters', 'taskClock+userFaults+instructions'];
    const [{ counters }] = (await jsonOf(['count', counted, ...flags])).cases;
    expect(counters.userFaults.value).toBeCloseTo(100, 0);
    expect(counters.userFaults.note).toBeUndefined();
    expect(counters.taskClock.value).toBeGreaterThan(1000);
    const { value, unavailable } = counters.instructions;
    if (unavailable) expect(unavailable).toMatch(/no such counter/);
    else expect(value / 600).toBeCloseTo(1, 0);
  });

  test('--list-counters gives a source or a reason, and a wrong name is refused', async () => {
    expect((await jitlens(['count', '--list-counters'])).stdout).toMatch(
      /instructions .*stepped[\s\S]*cycles +(hardware|none\. \w)/,
    );
    expect((await jitlens(['count', counted, '--counters', 'instrucshuns'])).stderr).toContain(
      'There is no counter "instrucshuns"',
    );
  });
});

test('bench adds the columns that the attributes ask for', async () => {
  const file = sourceFile(`using BenchmarkDotNet.Diagnosers;
    [HardwareCounters(HardwareCounter.InstructionRetired), DisassemblyDiagnoser]
    public class T { int x = 3; [Benchmark] public int Get() => x; }`);
  const { counters } = (await benchJson(file)).cases[0];
  // mov eax, [rdi+8] and ret
  expect([counters.instructions.value, counters.codeSize.value]).toEqual([2, 4]);
});

describe('regions', () => {
  test('profile and gc report each', async () => {
    const part = async (command, name, rounds) =>
      (await jsonOf([command, regions, '--', rounds])).cases.find(({ region }) => region?.name === name);
    expect(lineWith(await part('profile', 'divide', '30000000'), regions, 'long.MaxValue').share).toBeGreaterThan(0.6);
    expect((await part('gc', 'allocate, and touch', '1')).gc.allocatedBytes / 20e6).toBeCloseTo(1, 1);
  });

  test('a project reads its own counters with no jitlens running', { tags: 'long' }, async () => {
    const folder = folderWith({
      'Region.cs': (await jitlens(['count', '--region-source'])).stdout,
      'Program.cs': `using Jitlens;\n${readFileSync(regions, 'utf8')}`,
      'App.csproj': `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework>
        <ImplicitUsings>enable</ImplicitUsings><TreatWarningsAsErrors>true</TreatWarningsAsErrors></PropertyGroup></Project>`,
    });
    const [, faults, bytes] = /faults (\d+) bytes (\d+)/.exec(dotnet(['run', '--', '1'], folder));
    expect(Number(bytes)).toBe(200 * 100_024);
    expect(Number(faults) / (20e6 / 4096)).toBeCloseTo(1, 0);
  });
});
