// Records the inputs of the tests causes, mistakes, recordings, heaps, services and threads in test/replay/ again.
//
//   npm run build && node benchmarks/record-fixtures.js [split | survivors | holders | shop | threads | CLASS]...
//
// CLASS is a class in examples/causes/ or examples/Mistakes.cs. Without arguments, every fixture that exists is recorded again, which takes
// about ten minutes. It needs Linux on x64, the .NET 10 SDK, perf and valgrind, and a quiet machine.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { mistakes } from '../dist/analysis/explain/mistakes.js';
import { explain } from '../dist/index.js';
import { recordingVariables } from '../dist/runtimes/coreclr/event-pipe.js';
import { cli, here, scratchFolder } from './harness.js';
import { startLoad } from './load.js';
import { healthy, planted, startShop } from './services/shop.js';

const root = dirname(here);
const fixtures = join(root, 'test', 'fixtures');

function run(file, args, cwd, variables = {}) {
  const env = { ...process.env, ...variables };
  return execFileSync(file, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
}

/** Refuses a fixture that still names a folder of this machine, in UTF-8 or in UTF-16. */
function save(path, bytes) {
  for (const folder of [root, `${homedir()}/`, `${tmpdir()}/`, '/usr/']) {
    if (bytes.includes(folder) || bytes.includes(folder, 0, 'utf16le'))
      throw new Error(`${path} would name ${folder}.`);
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.gz`, gzipSync(bytes, { level: 9 }));
}

function recordCause(name) {
  const examples = join('examples', 'causes');
  const file = readdirSync(join(root, examples))
    .map((each) => join(examples, each))
    .find((each) => readFileSync(join(root, each), 'utf8').includes(`class ${name}\n`));
  if (!file) throw new Error(`${examples} has no class ${name}.`);
  const out = join(scratchFolder(), 'run.json');
  // The speed of these loops differs from process to process, so it takes many to show a difference.
  const effort = name.startsWith('CodeAlignment') ? ['--launchCount', '100'] : [];
  const flags = ['--filter', `${name}.*`, ...effort, '--json', '--out', out];
  const summary = run(process.execPath, [cli, 'explain', file, ...flags], root);
  const saved = readFileSync(out, 'utf8').replaceAll(`${root}/`, '');
  save(join(fixtures, 'causes', `${name}.json`), Buffer.from(saved));
  const findings = JSON.parse(summary).cases.flatMap((each) => each.findings ?? []);
  console.log(`${name}: ${findings.map(({ kind }) => kind).join(', ') || 'no finding'}`);
}

/** The advice needs no counts, so they are left out, and so is the machine code. That keeps the fixtures small. */
function recordMistake(name) {
  const out = join(scratchFolder(), 'run.json');
  const flags = ['--filter', `${name}.*`, '--launchCount', '5', '--budget', '1s', '--json', '--out', out];
  const target = join('examples', 'Mistakes.cs');
  const summary = run(process.execPath, [cli, 'explain', target, ...flags], root, { JITLENS_VALGRIND: '/absent' });
  const slim = (key, value) => (key === 'bodies' ? [] : ['counts', 'body', 'offset'].includes(key) ? undefined : value);
  const saved = JSON.stringify(JSON.parse(readFileSync(out, 'utf8'), slim)).replaceAll(`${root}/`, '');
  save(join(fixtures, 'mistakes', `${name}.json`), Buffer.from(saved));
  const findings = JSON.parse(summary).cases.flatMap((each) => each.findings ?? []);
  console.log(`${name}: ${findings.map(({ kind }) => kind).join(', ') || 'no finding'}`);
}

/** Builds test/fixtures/NAME.cs into a new folder, with no path of this machine in the assembly or the PDB. */
function buildProgram(name) {
  const project = scratchFolder();
  const output = scratchFolder();
  copyFileSync(join(fixtures, `${name}.cs`), join(project, `${name}.cs`));
  writeFileSync(
    join(project, `${name}.csproj`),
    `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
      <OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework><UseAppHost>false</UseAppHost>
      <ImplicitUsings>enable</ImplicitUsings><Nullable>enable</Nullable><AllowUnsafeBlocks>true</AllowUnsafeBlocks>
      <PathMap>${project}=/_</PathMap>
    </PropertyGroup></Project>`,
  );
  run('dotnet', ['build', '-c', 'Release', '-o', output, '--disable-build-servers'], project);
  return output;
}

/**
 * Overwrites the folders in a recording with text of the same length, so that every offset stays valid.
 * The program's folder becomes the current one, and any other a folder that exists on no machine.
 * The runtime's own "/shared/..." stays, since that tells the framework from the user's code.
 */
function withoutPaths(bytes, programFolder) {
  const tops = ['/usr', '/lib', '/opt', '/etc', homedir(), tmpdir(), process.env.DOTNET_ROOT].filter(Boolean);
  const folders = new RegExp(`(${tops.join('|')})(/(?!shared/)[\\w.+-]+)*(?=/)`, 'g');
  const scrub = (text) =>
    text
      .replaceAll(programFolder, '.'.padEnd(programFolder.length, '/'))
      .replace(folders, (folder) => '/'.padEnd(folder.length, '_'));
  const copy = Buffer.from(scrub(bytes.toString('latin1')), 'latin1');
  // UTF-16 text may start at an even or at an odd offset.
  for (const start of [0, 1]) copy.write(scrub(copy.toString('utf16le', start)), start, 'utf16le');
  return copy;
}

/** The sections after the samples describe the machine. This cuts them off, and clears the bits that announce them. */
function withoutMachineDetails(perfData) {
  const dataEnd = Number(perfData.readBigUInt64LE(40) + perfData.readBigUInt64LE(48));
  return perfData.subarray(0, dataEnd).fill(0, 72, 104);
}

/** Replaces test/fixtures/recordings/NAME with these files of the program's folder, and with the figures in `truth`. */
function saveRecording(name, folder, files, truth) {
  const target = join(fixtures, 'recordings', name);
  rmSync(target, { recursive: true, force: true });
  for (const [saved, file] of Object.entries(files)) {
    const bytes = readFileSync(join(folder, file));
    save(join(target, saved), withoutPaths(saved === 'perf.data' ? withoutMachineDetails(bytes) : bytes, folder));
  }
  writeFileSync(join(target, 'truth.json'), `${JSON.stringify(truth)}\n`);
}

/** Runs a program with the runtime's events on. Returns its output, and the names of the files that it left. */
function trace(folder, [file, ...args], instruments, variables = {}) {
  const before = readdirSync(folder);
  const output = run(file, args, folder, { ...recordingVariables(folder, instruments), ...variables });
  const nettrace = readdirSync(folder).find((name) => name.endsWith('.nettrace') && !before.includes(name));
  const pid = Number(basename(nettrace, '.nettrace'));
  return { output, pid, nettrace, jitdump: `jit-${pid}.dump` };
}

function recordSplit() {
  const folder = buildProgram('Split');
  const program = ['dotnet', 'Split.dll', '4000'];
  const perf = ['perf', 'record', '-k', '1', '-g', '-e', 'cpu-clock', '-F', '999', '--no-buildid-cache'];
  const byEventPipe = trace(folder, program, { allocations: false, ownSampler: true });
  const byPerf = trace(folder, [...perf, ...program], { allocations: false, ownSampler: false });
  const threadOfEachSample = run('perf', ['script', '-G', '-F', 'tid'], folder).trim().split(/\s+/);
  const files = {
    'Split.dll': 'Split.dll',
    'Split.pdb': 'Split.pdb',
    'eventpipe.nettrace': byEventPipe.nettrace,
    'perf.data': 'perf.data',
    'perf.nettrace': byPerf.nettrace,
    [byPerf.jitdump]: byPerf.jitdump,
  };
  saveRecording('split', folder, files, {
    eventPipePid: byEventPipe.pid,
    perfPid: byPerf.pid,
    perfSamples: threadOfEachSample.length,
    perfSamplesOfMainThread: threadOfEachSample.filter((thread) => Number(thread) === byPerf.pid).length,
  });
}

function recordSurvivors() {
  const folder = buildProgram('Survivors');
  // A generation 0 of 4 MB gives many collections in a short run.
  const collector = { DOTNET_GCgen0size: '400000' };
  const instruments = { allocations: true, ownSampler: true };
  const { output, nettrace } = trace(folder, ['dotnet', 'Survivors.dll'], instruments, collector);
  const files = { 'Survivors.dll': 'Survivors.dll', 'Survivors.pdb': 'Survivors.pdb', 'gc.nettrace': nettrace };
  saveRecording('survivors', folder, files, JSON.parse(output));
}

/** The truth is what dotnet-gcdump itself reports of its file. This also saves the run of the example of a leak. */
async function recordHolders() {
  const folder = buildProgram('Holders');
  const tools = scratchFolder();
  run('dotnet', ['tool', 'install', 'dotnet-gcdump', '--tool-path', tools], tools);
  const gcdump = (...args) => run(join(tools, 'dotnet-gcdump'), args, folder);
  const child = spawn('dotnet', ['Holders.dll'], { cwd: folder });
  try {
    await once(child.stdout, 'data');
    gcdump('collect', '-p', `${child.pid}`, '-o', 'heap.gcdump');
  } finally {
    child.kill();
  }
  const rows = gcdump('report', 'heap.gcdump').replaceAll(',', '');
  const own = [...rows.matchAll(/^ *(\d+) +(\d+) +(\w+) +\[Holders\.dll\]/gm)];
  saveRecording(
    'holders',
    folder,
    { 'Holders.dll': 'Holders.dll', 'heap.gcdump': 'heap.gcdump' },
    {
      liveBytes: Number(/(\d+) +GC Heap bytes/.exec(rows)[1]),
      types: own.map(([, size, count, name]) => ({ name, count: Number(count), bytes: size * count })),
    },
  );

  const out = join(scratchFolder(), 'run.json');
  run(process.execPath, [cli, 'memory', join('examples', 'Leak.cs'), '--duration', '5s', '--out', out], root);
  save(
    join(fixtures, 'recordings', 'holders', 'leak.json'),
    Buffer.from(readFileSync(out, 'utf8').replaceAll(`${root}/`, '')),
  );
}

/** The shop is the service in services/. It needs PostgreSQL. */
async function recordShop() {
  const scratch = scratchFolder();
  const shop = await startShop(scratch);
  const load = startLoad(
    shop.port,
    [...planted, ...healthy].map((route) => ({ ...route, connections: 2, pauseMs: 20 })),
  );
  try {
    await setTimeout(15_000);
    const saved = JSON.stringify(await explain({ target: `pid:${shop.pid}` }));
    save(join(fixtures, 'services', 'shop.json'), Buffer.from(saved.replaceAll(`${scratch}/`, '')));
  } finally {
    await load.stop();
    await shop.stop();
  }
}

function recordThreads() {
  const out = join(scratchFolder(), 'run.json');
  const flags = ['--threads', '1', '2', '--out', out];
  run(process.execPath, [cli, 'explain', join('examples', 'Counters.cs'), ...flags], root);
  save(join(fixtures, 'threads', 'counters.json'), Buffer.from(readFileSync(out, 'utf8').replaceAll(`${root}/`, '')));
}

const recorders = {
  threads: recordThreads,
  split: recordSplit,
  survivors: recordSurvivors,
  holders: recordHolders,
  shop: recordShop,
};
for (const { name } of mistakes) recorders[name] = recordMistake;
const savedCauses = () => readdirSync(join(fixtures, 'causes')).map((file) => basename(file, '.json.gz'));
const names = process.argv.length > 2 ? process.argv.slice(2) : [...Object.keys(recorders), ...savedCauses()];
for (const name of names) await (recorders[name] ?? recordCause)(name);
