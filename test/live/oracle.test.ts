// The real BenchmarkDotNet 0.15.8 judges names, order, groups, allocated bytes and the shape of the exports.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { bench } from '../../src/index.js';
import { benchJson, dotnet, fixture, folderWith, projectText } from '../cli.js';

const project = folderWith({
  'Oracle.csproj': projectText({ properties: '<TargetFramework>net10.0</TargetFramework><Nullable>enable</Nullable>' }),
});
const assembly = join(project, 'bin', 'Release', 'net10.0', 'Oracle.dll');
cpSync(fixture('oracle'), project, { recursive: true });

/** A group is named after the place of its first case, so that both sides can be compared. */
function comparable(cases) {
  return cases.map((each) => ({ ...each, group: cases.findIndex((other) => other.group === each.group) }));
}

/** A run that is stopped as soon as it starts to measure still has the labels of all its cases. */
async function ours(target) {
  const stop = new AbortController();
  const onProgress = ({ phase }) => phase === 'measuring' && stop.abort();
  const labels = (await bench({ target, signal: stop.signal, onProgress })).groups.flatMap((group) => group.cases);
  return comparable(
    labels
      .sort((a, b) => a.position - b.position)
      .map(({ name, variant, section, title, parameters }) => ({
        name,
        job: variant,
        group: section,
        title,
        parameters: parameters.map((each) => `${each.name}=${each.text}`).join('&'),
      })),
  );
}

let [listed, theirs] = [[], []];
beforeAll(async () => {
  listed = await ours(project);
  const variantOf = (job) => (job === 'DefaultJob' ? 'net10.0' : job.replace('.NET ', 'net'));
  theirs = comparable(
    JSON.parse(dotnet([assembly, 'list'], project)).map((each) => ({ ...each, job: variantOf(each.job) })),
  );
});

test('a project has the same names, order and groups', () => {
  expect(theirs.length).toBeGreaterThan(200);
  expect(listed).toEqual(theirs);
});

test('so has a loose file, compiled against our own declarations', async () => {
  process.env.NUGET_PACKAGES = '/dev/null/packages';
  const loose = await ours(fixture('oracle', 'Corpus.cs')).finally(() => delete process.env.NUGET_PACKAGES);
  expect(loose).toEqual(theirs.filter((each) => each.name.startsWith('Corpus.')));
});

test("a config's jobs become variants, and what is not applied is named", async () => {
  const { find, notes } = await benchJson(assembly, ['--filter', 'Real.Jobs.*', 'Real.Named*']);
  expect(find('Sized', 'Plain').allocatedBytes).toBe(104);
  expect(find('Sized', 'Server')).toMatchObject({ allocatedBytes: 8824, versus: { variant: 'Plain' } });
  expect(find('Sized', 'Rebuilt')).toMatchObject({
    status: 'skipped',
    message: expect.stringContaining('a build of its own'),
  });
  expect(find('NamedInMain<Guid>.Default').status).toBe('ok');
  expect(notes).toEqual([
    expect.stringMatching(/^Main builds a config \(WithOptions\)/),
    'Job settings that jitlens does not apply: Affinity.',
  ]);
});

describe('measured by both', () => {
  const flags = [
    '--filter',
    '*Allocations*',
    '--exporters',
    'json',
    'fulljson',
    'briefjson',
    'csvmeasurements',
    '--artifacts',
  ];
  const read = (side, suffix) => readFileSync(join(project, side, 'results', `Corpus.Allocations${suffix}`), 'utf8');
  // One of its metrics happens to serialize its diagnoser's config.
  const withoutInternals = (key, value) => (key === 'Config' ? undefined : value);
  const reports = () => ['theirs', 'ours'].map((side) => JSON.parse(read(side, '-report-full.json'), withoutInternals));
  const metric = (benchmark, id) => benchmark.Metrics.find((each) => each.Descriptor.Id === id).Value;

  beforeAll(async () => {
    const brief = [
      '--inProcess',
      '--warmupCount',
      '1',
      '--iterationCount',
      '3',
      '--invocationCount',
      '32768',
      '--noOverheadEvaluation',
    ];
    dotnet([assembly, ...flags, 'theirs', ...brief], project);
    await benchJson(assembly, [...flags, 'ours', '--launchCount', '3'], { cwd: project });
  });

  test('allocated bytes and exceptions are equal', () => {
    // Its exception diagnoser allocates for each throw, and jitlens's count does not.
    const figures = ({ Benchmarks }) =>
      Benchmarks.map((each) => [
        each.FullName,
        each.Method !== 'Thrown' && each.Memory.BytesAllocatedPerOperation,
        metric(each, 'ExceptionFrequency'),
      ]);
    const [expected, actual] = reports().map(figures);
    expect(expected).toHaveLength(10);
    // Large arrays cause full collections, and it counts what the finalizer thread then allocates (#1542).
    const large = expected.find(([name]) => name.includes('100000'));
    expect(large[1] - 100_024).toBeLessThan(500);
    large[1] = 100_024;
    expect(actual).toEqual(expected);
  });

  test('the files have the same names, and the JSON the same fields', () => {
    const [expected, actual] = ['theirs', 'ours'].map((side) =>
      readdirSync(join(project, side, 'results')).filter((name) => !name.endsWith('.html')),
    );
    expect(actual).toEqual(expected);
    const shape = (value) => {
      if (Array.isArray(value))
        return value
          .slice(0, 1)
          .filter((item) => typeof item === 'object')
          .map(shape);
      return value && typeof value === 'object'
        ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shape(each)]))
        : 0;
    };
    expect(shape(reports()[1])).toEqual(shape(reports()[0]));
    const labels = ({ Benchmarks }) =>
      Benchmarks.map((each) => [each.Namespace, each.Type, each.Method, each.MethodTitle, each.Parameters]);
    expect(labels(reports()[1])).toEqual(labels(reports()[0]));
  });

  test("the CSVs' columns are among theirs", () => {
    for (const suffix of ['-report.csv', '-measurements.csv']) {
      const [expected, actual] = ['theirs', 'ours'].map((side) => read(side, suffix).split(/\r?\n/)[0].split(','));
      const optional = ['Verdict', 'Remarks', 'RatioSD', 'Gen1', 'Gen2'];
      expect(expected).toEqual(expect.arrayContaining(actual.filter((name) => !optional.includes(name))));
    }
  });
});
