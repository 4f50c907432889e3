// What attaching costs a service, and how well `explain` finds the problems that were planted in one.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { cli, here, printTable, reportPeak, scratchFolder, timed } from './harness.js';
import { startLoad } from './load.js';
import { healthy, planted, plantedLines, secrets, startShop } from './services/shop.js';

const run = (file, args) => promisify(execFile)(file, args, { maxBuffer: 2 ** 28 });
const median = (values) => values.toSorted((a, b) => a - b)[Math.ceil(values.length / 2) - 1];
const p99 = (values) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.99) - 1];
const percentiles = { p50: median, p99 };
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** Runs jitlens on a process. Its first line of progress says that the recording `began`. `beyond` is the seconds from its end to the answer. */
async function attach(args, pid, seconds) {
  const running = run(process.execPath, [
    '--import',
    reportPeak,
    cli,
    ...args,
    `pid:${pid}`,
    '--duration',
    `${seconds}`,
    '--json',
  ]);
  const [began, { stdout }] = await Promise.all([
    once(running.child.stderr, 'data').then(() => performance.now()),
    running,
  ]);
  const [, json, peakKb] = /^(.*\})\s*(\d+)\s*$/s.exec(stdout);
  const beyond = (performance.now() - began) / 1000 - seconds;
  return { summary: JSON.parse(json).cases[0], began, beyond, peakMb: peakKb / 1000 };
}

/** Starts examples/service, and loads it with requests whose work is chosen so that it manages about 5,000 a second. */
async function saturatedService() {
  const folder = scratchFolder();
  cpSync(join(here, '..', 'examples', 'service'), folder, { recursive: true });
  timed('dotnet', ['build', folder, '-c', 'Release', '--disable-build-servers', '--output', join(folder, 'out')]);
  const service = spawn('dotnet', [join(folder, 'out', 'Library.dll'), '0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.once('exit', () => service.kill());
  const port = Number(/:(\d+)/.exec(await once(service.stdout, 'data'))[1]);
  let rounds = 100_000;
  const load = startLoad(port, [
    { route: '', connections: 32, request: (i) => ({ path: `/summary/${i}?rounds=${rounds}` }) },
  ]);
  const rateIn = (from, to) => (1000 * load.between('', from, to).length) / (to - from);
  const rateFor = async (ms) => {
    const from = performance.now();
    await setTimeout(ms);
    return rateIn(from, performance.now());
  };
  await rateFor(8000);
  for (let i = 0; i < 6; i++) rounds = Math.round((rounds * (await rateFor(1000))) / 5000);
  const stop = () => load.stop().then(() => service.kill());
  return { pid: service.pid, rateIn, rateFor, stop };
}

/** The rate with a tool is that of its ten seconds of recording. It is set against the rates before and after. */
export async function attachCost() {
  const tools = scratchFolder();
  timed('dotnet', ['tool', 'install', 'dotnet-trace', '--tool-path', tools]);
  const { pid, rateIn, rateFor, stop } = await saturatedService();
  const jitlens =
    (...args) =>
    () =>
      attach(args, pid, 10);
  const commands = {
    '`jitlens profile`': jitlens('profile'),
    '`jitlens explain`': jitlens('explain'),
    'dotnet-trace collect': async () => {
      const began = performance.now();
      await run(join(tools, 'dotnet-trace'), [
        'collect',
        '-p',
        `${pid}`,
        '--duration',
        '00:00:10',
        '-o',
        join(tools, 'trace.nettrace'),
      ]);
      return { began, beyond: (performance.now() - began) / 1000 - 10 };
    },
  };
  const results = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  let before = await rateFor(4000);
  for (let round = 0; round < 3; round++) {
    for (const [name, command] of Object.entries(commands)) {
      const { began, beyond } = await command();
      const after = await rateFor(4000);
      const usual = (before + after) / 2;
      results[name].push({ usual, loss: 1 - rateIn(began, began + 10_000) / usual, beyond });
      before = after;
    }
  }
  await stop();
  const each = (all, text) => all.map(text).join(' / ');
  printTable(
    ['Tool', 'Requests a second without it', 'Throughput lost', 'Seconds from the end to the answer'],
    Object.entries(results).map(([name, all]) => [
      name,
      each(all, ({ usual }) => usual.toFixed(0)),
      each(all, ({ loss }) => percent(loss)),
      each(all, ({ beyond }) => beyond.toFixed(1)),
    ]),
  );
}

export async function longAttach() {
  const { pid, stop } = await saturatedService();
  const { summary, beyond, peakMb } = await attach(['explain'], pid, 300);
  await stop();
  printTable(
    ['Requests', 'Peak memory, MB', 'Seconds from the end to the answer'],
    [[summary.requests[0].count, peakMb.toFixed(0), beyond.toFixed(1)]],
  );
}

/**
 * The load generator also waits for the network and for a core, and that overhead differs from request to request. So it
 * is taken out of each request, which leaves the time that the service gives in its Server-Timing header.
 */
function printLatencies({ summary, load, began, beyond, seconds }, routes) {
  const headers = (name) => [`Load generator's ${name}, ms`, 'Without its overhead', `jitlens's ${name}`, 'Off by'];
  const cells = (route, name) => {
    const requests = load.between(route, began, began + 1000 * seconds);
    const [whole, theirs] = ['ms', 'serverMs'].map((figure) => percentiles[name](requests.map((each) => each[figure])));
    const ours = summary.requests.find((each) => each.route.toLowerCase() === route.toLowerCase())[name] / 1e6;
    return [whole.toFixed(2), theirs.toFixed(2), ours.toFixed(2), percent(ours / theirs - 1)];
  };
  printTable(
    ['Route', ...headers('p50'), ...headers('p99')],
    routes.map(({ route }) => [route, ...cells(route, 'p50'), ...cells(route, 'p99')]),
  );
  console.log(`The answer came ${beyond.toFixed(1)} s after the end of the recording.\n`);
}

export async function services() {
  const shop = await startShop(scratchFolder());
  const explainUnder = async (routes, pace = { connections: 2, pauseMs: 20 }, seconds = 10) => {
    const load = startLoad(
      shop.port,
      routes.map((route) => ({ ...route, ...pace })),
    );
    await setTimeout(8000);
    const result = await attach(['explain'], shop.pid, seconds);
    await load.stop();
    return { ...result, load, seconds };
  };
  try {
    const mixed = await explainUnder([...planted, ...healthy]);
    const { summary } = mixed;
    const findingsOf = (route) => summary.findings.filter((each) => each.route?.toLowerCase() === route.toLowerCase());
    const textOf = ({ kind, file = '', line }) => `${kind} at ${basename(file)}:${line}`;
    printTable(
      ['Planted', 'First finding of its route', 'Cause right', 'Line right'],
      planted.map(({ name, route, causes }) => {
        const [first] = findingsOf(route);
        const isAtLine = plantedLines(name).some(
          ({ file, line }) => basename(first?.file ?? '') === file && first.line === line,
        );
        return [name, first ? textOf(first) : 'none', causes.includes(first?.kind), isAtLine];
      }),
    );
    printLatencies(mixed, [...planted, ...healthy]);
    // On a saturated machine, the load generator itself waits for a core. And a 99th percentile needs hundreds of requests.
    const unsaturated = await explainUnder([...planted, ...healthy], { connections: 1, pauseMs: 80 }, 60);
    printLatencies(unsaturated, [...planted, ...healthy]);
    const light = await explainUnder(healthy);
    printLatencies(light, healthy);
    const calm = light.summary;
    const recorded = JSON.stringify([summary, calm]);
    printTable(
      ['Alarms on healthy routes, beside the planted ones', 'Alarms with only healthy routes', 'Secrets in the output'],
      [
        [
          healthy.flatMap(({ route }) => findingsOf(route).map(textOf)).join(', ') || 'none',
          calm.findings.map(textOf).join(', ') || 'none',
          Object.values(secrets).filter((secret) => recorded.includes(secret)).length,
        ],
      ],
    );
  } finally {
    await shop.stop();
  }
}
