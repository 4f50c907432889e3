// Attaching to processes that are already running: what is found, and that they are left as they were.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLoad } from '../../benchmarks/load.js';
import { requestProviders } from '../../src/formats/request-events.js';
import { bench, explain, gc, profile, ps } from '../../src/index.js';
import { threadsOf } from '../../src/platform/linux-processes.js';
import { threadSampler, waitProviders } from '../../src/runtimes/coreclr/event-pipe.js';
import { median, quantile } from '../../src/stats/moments.js';
import { loadLiveProcess } from '../../src/targets/live-process.js';
import { dotnet, example, fixture, folderWith, kindsOf, lineIn, root, start, withNet8 } from '../cli.js';
import { casesOf, refusalOf, resultsOf } from '../library.js';
import { expectNear } from '../near.js';
import { csc, webCsc } from '../sdk.js';
import { libraryRoutes, loadForTest, secret, startForTest, startReady } from '../service.js';

const source = example('service', 'Program.cs');
const line = (text) => lineIn(source, text);
const soon = (read) => expect.poll(read, { timeout: 15_000, interval: 20 });
const isTraced = (pid) => threadsOf(pid).filter(({ name }) => name === '.NET EventPipe').length > 1;
const hasPerfMap = (pid) => readFileSync(`/proc/${pid}/maps`, 'utf8').includes(`jit-${pid}.dump`);

let library: string;
beforeAll(() => {
  // The sources seem to have been built on another machine.
  library = webCsc('Library', [source], ['-debug:portable', `-pathmap:${example()}=/build/agent`]);
});

describe('the example service', () => {
  let [service, load] = [];
  beforeAll(async () => {
    service = await startReady('dotnet', [library, '0']);
    load = startLoad(service.port, libraryRoutes);
    await setTimeout(1500);
  });
  afterAll(async () => {
    await load.stop();
    await service.stop();
  });

  test('each mistake is named at its line, and nothing else is', async () => {
    let from: number;
    const onProgress = () => {
      from ??= performance.now();
    };
    const { run, cases } = await resultsOf(
      explain({ target: service.target, durationSeconds: 3, sourceRoot: root, onProgress }),
    );
    const [{ findings, requests }] = cases;
    const firsts = Object.fromEntries(findings.toReversed().map(({ route, kind, line }) => [route, [kind, line]]));
    expect(firsts).toEqual({
      'GET /members/{name}/loans': ['sequential-awaits', line('GetStringAsync')],
      'GET /members/{name}/fees': ['blocked-on-task', line('.Result')],
      'GET /isbn/{code}': ['repeated-setup', line('new Regex')],
      'POST /reservations/{book}': ['lock-contention', line('lock (Gate)')],
      'GET /branches/{book}': ['sequential-awaits', line('Copies("north"')],
      'GET /search': ['more-work', line('Shelf.Contains')],
    });
    // The third call needs the results of the first two.
    expect(findings.find(({ route }) => route.includes('branches')).lastLine).toBe(line('Copies("south"'));
    const lock = findings.find(({ kind }) => kind === 'lock-contention');
    expect(lock).toMatchObject({
      source: 'lock (Gate)',
      text: expect.stringContaining(`Program.cs:${line('Thread.Sleep')}`),
    });
    expect(findings.map(({ share }) => share)).toEqual(findings.map(({ share }) => share).sort((a, b) => b - a));

    const loans = requests.find(({ route }) => route.endsWith('/loans'));
    const text = `http://127.0.0.1:${service.port}/titles/{*}`;
    expect(loans.calls).toMatchObject([{ kind: 'http', text, perRequest: 6, line: line('GetStringAsync') }]);
    const sentTo = (route) => load.between(route, from, from + 3000).map(({ ms }) => ms * 1e6);
    expectNear(loans.count, sentTo(loans.route).length, 0.1, 2);
    // The load generator also waits for the network and for a thread. The quickest route shows how long that takes.
    const covers = requests.find(({ route }) => route.includes('/covers'));
    const overhead = quantile(sentTo(covers.route), 0.9) - covers.p50;
    expectNear(loans.p50, median(sentTo(loans.route)), 0.1, overhead);
    expect(JSON.stringify(run)).not.toContain(secret);
    expect([isTraced(service.pid), hasPerfMap(service.pid), existsSync(`/tmp/jit-${service.pid}.dump`)]).toEqual([
      false,
      false,
      false,
    ]);
  });

  test('gc finds the line of a handler that was inlined into generated code', async () => {
    const [{ lines }] = await casesOf(gc({ target: service.target, durationSeconds: 0.7 }));
    expect(lines[0]).toEqual({
      file: '/build/agent/service/Program.cs',
      line: line('new byte[60_000]'),
      share: expect.any(Number),
    });
  });

  test.for(['kernel', 'eventpipe'])('profile names hot lines with the sampler %s', async (sampler) => {
    const [found] = await casesOf(profile({ target: service.target, durationSeconds: 0.7, sampler }));
    expect(found.lines.map((each) => each.line)).toContain(line('Shelf.Contains'));
    expect(kindsOf(found).includes('safepoint-bias')).toBe(sampler === 'eventpipe');
  });

  test('Ctrl-C ends the recording early, with a result', async () => {
    const { child, done } = start(['profile', '--wall', service.target, '--duration', '5m']);
    await once(child.stderr, 'data');
    await setTimeout(300);
    child.kill('SIGINT');
    const { code, stdout } = await done;
    expect([code, stdout]).toEqual([130, expect.stringMatching(/Ctrl-C.*GET \/members\/\{name\}\/fees/s)]);
  });

  test('if jitlens is killed, the tracing ends, the perf map is switched off, and the service goes on', async () => {
    const { child } = start(['explain', service.target, '--duration', '5m']);
    await once(child.stderr, 'data');
    const traces = () => [isTraced(service.pid), hasPerfMap(service.pid), existsSync(`/tmp/jit-${service.pid}.dump`)];
    expect(traces()).toEqual([true, true, true]);
    child.kill('SIGKILL');
    await soon(traces).toEqual([false, false, false]);
    expect(await (await fetch(`http://127.0.0.1:${service.port}/titles/1`)).text()).toBe('Book 1');
  });

  test('ps lists it', async () => {
    const listed = (await ps()).processes.find(({ pid }) => pid === service.pid);
    expect(listed).toMatchObject({
      name: 'Library',
      runtime: expect.stringMatching(/^\.NET \d+\./),
      inContainer: false,
    });
  });

  test('explain takes a .nettrace file', async () => {
    const { port } = (await loadLiveProcess(service.target, {})).groups[0].cases[0].workload;
    const [tasks, locks] = waitProviders;
    const providers = [{ ...tasks, keywords: 0x82 }, locks, threadSampler, ...requestProviders.slice(1)];
    const chunks = [];
    const session = await port.startTracing({ providers, bufferMb: 64, rundown: true, stacks: true }, (chunk) =>
      chunks.push(chunk),
    );
    await setTimeout(700);
    await session.stop();
    const target = join(folderWith(), 'service.nettrace');
    writeFileSync(target, Buffer.concat(chunks));
    const [{ findings }] = await casesOf(explain({ target }));
    expect(findings).toContainEqual(
      expect.objectContaining({ kind: 'sequential-awaits', line: line('GetStringAsync') }),
    );
  });

  test.skipIf(process.getuid() !== 0)("another user's process is refused", () => {
    const script = `const { profile } = await import(${JSON.stringify(join(root, 'dist', 'index.js'))});
      process.setuid(65534);
      await profile({ target: '${service.target}' }).catch((error) => console.log(error.message));`;
    const said = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
    expect(said).toContain('belongs to another user');
  });
});

test('an allocation in inlined code counts for its own line or the one that calls it, and not for one nearby', async () => {
  const file = fixture('Inlined.cs');
  const { target } = await startForTest('dotnet', [csc('Inlined', [file], ['-target:exe', '-debug:embedded'])]);
  await setTimeout(1500);
  const [{ lines }] = await casesOf(gc({ target, durationSeconds: 0.5 }));
  const expected = ['memory.Write', '=> new char[size]', 'row.Split', 'numbers[start..]'].map((text) =>
    lineIn(file, text),
  );
  const found = lines.slice(0, 4).map(({ line }) => line);
  expect(found.sort()).toEqual(expected);
});

test('an inlined helper gets its own line from the method that it calls, also behind an interface', async () => {
  const file = fixture('InlinedHelpers.cs');
  const program = csc('InlinedHelpers', [file], ['-target:exe', '-debug:embedded']);
  const { target } = await startForTest('dotnet', [program]);
  await setTimeout(1500);
  const { run, cases } = await resultsOf(profile({ target, durationSeconds: 0.7 }));
  expect(cases[0].lines.slice(0, 2).map(({ line }) => line)).toContain(lineIn(file, 'Math.Pow'));
  const { sites, bodies, methods } = run.groups[0].cases[0].profile;
  const compiledIn = (text) =>
    sites
      .filter(({ place }) => place?.line === lineIn(file, text))
      .map(({ body }) => methods[bodies[body].method].name);
  expect(compiledIn('Math.Pow')).toContain('Payroll.Round(IRanking)');
  expect(compiledIn('int place =')).toContain('Payroll.Round(IRanking)');
});

test('the routes of ASP.NET Core 8 are explained too', { tags: ['long'] }, async () => {
  const project = readFileSync(example('service', 'Library.csproj'), 'utf8').replace('net10.0', 'net8.0');
  const folder = folderWith({ 'Library.csproj': project, 'Program.cs': readFileSync(source) });
  dotnet(['publish', '--self-contained', '--use-current-runtime', '-o', 'out'], folder);
  const { target, port } = await startForTest(join(folder, 'out', 'Library'), ['0']);
  loadForTest(
    port,
    libraryRoutes.filter(({ route }) => route.includes('/members')),
  );
  await setTimeout(1000);
  const [{ findings }] = await casesOf(explain({ target, durationSeconds: 2 }));
  const first = (ending) => findings.find(({ route }) => route?.endsWith(ending));
  expect(first('/loans')).toMatchObject({ kind: 'sequential-awaits', line: line('GetStringAsync') });
  expect(first('/fees')).toMatchObject({ kind: 'blocked-on-task', line: line('.Result') });
});

test('a service in its own namespaces is reached, and its files are read there', { tags: ['long'] }, async () => {
  const staged = folderWith();
  cpSync(dirname(library), staged, { recursive: true });
  cpSync(source, join(staged, 'Program.cs'));
  const script =
    'mount -t tmpfs none /mnt && cp -r "$0" /mnt/app && mount -t tmpfs none /tmp && TMPDIR= exec dotnet /mnt/app/Library.dll 0';
  const flags = ['--user', '--map-root-user', '--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];
  const outer = await startForTest('unshare', [...flags, 'sh', '-c', script, staged], { cwd: '/' });
  const pid = Number(readFileSync(`/proc/${outer.pid}/task/${outer.pid}/children`, 'utf8'));
  loadForTest(
    outer.port,
    libraryRoutes.filter(({ route }) => /fees|search/.test(route)),
  );
  expect((await ps()).processes.find((each) => each.pid === pid).inContainer).toBe(true);
  const [{ findings }] = await casesOf(explain({ target: `pid:${pid}`, durationSeconds: 1.5 }));
  expect(findings).toContainEqual(
    expect.objectContaining({ kind: 'blocked-on-task', source: 'int daysLate = DaysLate(name).Result;' }),
  );
  // The kernel's samples have other thread ids than the events, and must still be matched with the requests.
  expect(findings).toContainEqual(expect.objectContaining({ route: 'GET /search', line: line('Shelf.Contains') }));
  expect(readdirSync(`/proc/${pid}/root/tmp`).filter((name) => name.startsWith('jit-'))).toEqual([]);
});

test('a service that jitlens starts is explained by its routes', { tags: ['long'] }, async () => {
  const { child, done } = start(['explain', library, '--duration', '4', '--json', '--', '0']);
  let said = '';
  child.stderr.on('data', (text) => {
    said += text;
  });
  await soon(() => said).toContain('Listening');
  loadForTest(Number(/Listening.*:(\d+)/.exec(said)[1]), libraryRoutes.slice(0, 2));
  const [{ findings }] = JSON.parse((await done).stdout).cases;
  expect(findings.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['blocked-on-task', 'sequential-awaits']));
});

describe('a worker', () => {
  const waits = fixture('Waits.cs');
  let worker: string;
  beforeAll(() => {
    const attribute = join(
      folderWith({ 'A.cs': 'namespace BenchmarkDotNet.Attributes { class BenchmarkAttribute : Attribute {} }' }),
      'A.cs',
    );
    worker = csc('Worker', [waits, attribute], ['-target:exe', '-debug:embedded']);
  });
  const startWorker = (env = {}) => startForTest('dotnet', [worker, 'lock', '1000000'], { env });
  const contention = { kind: 'lock-contention', line: lineIn(waits, 'lock (Gate)') };

  test('that is killed midway gives what was seen', async () => {
    const { target, pid, stop } = await startWorker();
    const onProgress = () => void setTimeout(600).then(stop);
    const [found] = await casesOf(explain({ target, durationSeconds: 300, onProgress }));
    expect(found.caveats).toContainEqual({ kind: 'stopped', text: expect.stringContaining('The process ended') });
    expect(found.findings[0]).toMatchObject(contention);
    expect(existsSync(`/tmp/jit-${pid}.dump`)).toBe(false);
  });

  // With the runtime's default for stubs, the jitdump breaks off, and the runtime closes it.
  test.for(['2', '0'])('keeps a perf map that was already on, with stub granularity %s', async (stubs) => {
    const folder = folderWith();
    const { target, pid } = await startWorker({
      DOTNET_PerfMapEnabled: '2',
      DOTNET_PerfMapJitDumpPath: folder,
      DOTNET_PerfMapStubGranularity: stubs,
    });
    const wasMapped = hasPerfMap(pid);
    expect((await casesOf(profile({ target, durationSeconds: 0.1 })))[0].status).toBe('ok');
    expect([hasPerfMap(pid), readdirSync(folder)]).toEqual([wasMapped, [`jit-${pid}.dump`]]);
  });

  test('that a program starts gets a profile of its own', async () => {
    const [parent, child] = await casesOf(profile({ target: worker, program: true, args: ['parent'] }));
    expect(parent.methods.map(({ name }) => name)).toContain('[child processes]');
    expect(child).toMatchObject({ status: 'ok', process: { isChild: true } });
    expect(child.lines[0].line).toBe(lineIn(waits, 'while (watch'));
    expect(kindsOf(child)).not.toContain('no-names');
  });

  test('with diagnostics switched off is refused, as are wrong ids', async () => {
    const { target, stop } = await startWorker({ DOTNET_EnableDiagnostics: '0' });
    expect(await refusalOf(explain({ target }))).toContain('switched off by DOTNET_EnableDiagnostics=0');
    expect(await refusalOf(bench({ target }))).toContain('cannot take a running process');
    await stop();
    expect(await refusalOf(gc({ target }))).toContain('There is no process');
    expect(await refusalOf(profile({ target: `pid:${process.pid}` }))).toContain('is not a .NET process');
    expect(await refusalOf(profile({ target: 'pid:shop' }))).toContain('is not a process id');
  });

  test.skipIf(!withNet8)('on .NET 8 is explained too', { tags: ['long'] }, async () => {
    const folder = folderWith({ 'Waits.cs': readFileSync(waits, 'utf8').replace(/.*Benchmark.*/g, '') });
    const project =
      '<TargetFramework>net8.0</TargetFramework><OutputType>Exe</OutputType><ImplicitUsings>enable</ImplicitUsings><UseAppHost>false</UseAppHost>';
    writeFileSync(
      join(folder, 'Old.csproj'),
      `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>${project}</PropertyGroup></Project>`,
    );
    execFileSync('dotnet', ['build', '-c', 'Release', '-o', 'out', '--disable-build-servers'], { cwd: folder });
    const host = join(withNet8.DOTNET_ROOT, 'dotnet');
    const { target, pid } = await startForTest(host, [join(folder, 'out', 'Old.dll'), 'lock', '1000000']);
    const { run, cases } = await resultsOf(explain({ target, durationSeconds: 1 }));
    expect(run.groups[0].cases[0].runtime).toMatch(/^\.NET 8\./);
    expect(cases[0].findings[0]).toMatchObject({ ...contention, text: expect.stringContaining('holds the lock') });
    // .NET 8 never closes its jitdump, so the deleted file must be empty.
    const open = readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
    const sizes = open.filter((link) => readlinkSync(link).includes('.dump')).map((link) => statSync(link).size);
    expect([sizes.filter(Boolean), existsSync(`/tmp/jit-${pid}.dump`)]).toEqual([[], false]);
    expect((await casesOf(profile({ target, durationSeconds: 0.2 })))[0].status).toBe('ok');
  });
});

test('the time of making strings does not count for an object that a later line makes', async () => {
  const file = fixture('Concatenating.cs');
  const { target } = await startForTest('dotnet', [csc('Concatenating', [file], ['-target:exe', '-debug:embedded'])]);
  await setTimeout(1500);
  const [{ lines }] = await casesOf(profile({ target, durationSeconds: 0.7 }));
  expect(lines[0].line).toBe(lineIn(file, 'log +='));
  expect(lines.find(({ line }) => line === lineIn(file, 'new Entry'))?.share ?? 0).toBeLessThan(0.1);
});

test.skipIf(process.arch !== 'x64')(
  'a caller is found behind large frames and a library without frame pointers',
  async () => {
    const folder = folderWith({
      'Keys.cs': `using System.Runtime.CompilerServices;
      using System.Security.Cryptography;
      Console.WriteLine(Keys.Derive());
      while (true) Keys.Rotate();
      static class Keys {
        [MethodImpl(MethodImplOptions.NoInlining)] public static int Rotate() => Derive() + Derive();
        public static int Derive() {
          Span<byte> password = stackalloc byte[3000];
          return Rfc2898DeriveBytes.Pbkdf2(password, new byte[16], 5000, HashAlgorithmName.SHA256, 32)[0];
        }
      }`,
    });
    const program = csc('Keys', [join(folder, 'Keys.cs')], ['-target:exe', '-debug:portable']);
    const { target } = await startForTest('dotnet', [program]);
    const [{ methods }] = await casesOf(profile({ target, durationSeconds: 1.5 }));
    expect(methods.find(({ name }) => name === 'Keys.Rotate()')?.total).toBeGreaterThan(0.8);
  },
);

test('a worker that mostly pauses is told where its little work is, and that the pause may be meant', async () => {
  const file = fixture('Polling.cs');
  const { target } = await startForTest('dotnet', [csc('Polling', [file], ['-target:exe', '-debug:embedded'])]);
  await setTimeout(1000);
  const [{ findings }] = await casesOf(explain({ target, durationSeconds: 2.5 }));
  const at = (text) => findings.find(({ line }) => line === lineIn(file, text));
  expect(at('Task.Delay')).toMatchObject({ kind: 'waiting', inferred: expect.stringContaining('idle here') });
  expect(at('paid.Contains')).toMatchObject({ kind: 'more-work' });
});
