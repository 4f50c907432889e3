// How soon a large report can be used. The two runs are simulated, with the sizes of the largest real ones.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { seededRandom } from '../dist/stats/random.js';
import { launchBrowser } from '../scripts/browser.js';
import { cli, printTable, scratchFolder, timed } from './harness.js';

const random = seededRandom(1);
const series = (length, make) => Array.from({ length }, (_, i) => make(i));

function launchOf(wave, ns) {
  const wallNs = series(32, () => Math.round(1000 * ns * (1 + random() / 10)));
  return {
    ...{ wave, slices: { calls: series(32, () => 1000), wallNs }, otherCpuNs: 0, ownBytes: 0, collections: [0, 0, 0] },
    ...{ pausedNs: 0, settled: true, slicesWithCompiles: 0 },
    ...(wave === 0 && { warmUpNs: series(160, (i) => Math.round(ns * (1 + 99 / (i + 1)))) }),
  };
}

function runOf(groups) {
  const machine = { os: 'Linux', architecture: 'x64', cpu: 'Simulated', cores: 2 };
  const session = {
    jitlens: '',
    target: '',
    startedAt: new Date().toISOString(),
    seconds: 1,
    interrupted: false,
    suite: '',
    key: '',
    sdk: '',
    machine,
  };
  const groupOf = (cases, position) => {
    const type = `Class${Math.floor(position / 10)}`;
    const own = cases.map((each, i) => ({
      ...{
        name: `${type}.M${i}(N: ${position})`,
        variant: 'net10.0',
        method: `M${i}`,
        title: `M${i}`,
        operationsPerInvoke: 1,
      },
      ...{ parameters: [{ name: 'N', text: `${position}` }], position: position * cases.length + i, section: position },
      ...{ status: 'ok', caveats: [], alpha: 0.05, launches: [], ...each },
    }));
    return {
      position,
      session: 0,
      complete: true,
      table: { namespace: '', type, stem: type, order: 'Default', hidden: [], exporters: [] },
      cases: own,
    };
  };
  return { format: 'jitlens-run', version: 1, sessions: [session], notes: [], groups: groups.map(groupOf) };
}

/** A million samples of about 30 frames, among 5,000 methods. */
function largeProfile() {
  const [stacks, known] = [{ parent: [], site: [], weight: [] }, new Map()];
  for (let sample = 0; sample < 1e6; sample++) {
    let stack = -1;
    for (let depth = 0, end = 10 + 40 * random(); depth < end; depth++) {
      const turn = random() < 0.96 ? 0 : 1 + Math.floor(2 * random());
      const site = ((stacks.site[stack] ?? 0) * 31 + turn * 977 + 1) % 5000;
      const key = (stack + 1) * 5000 + site;
      if (!known.has(key))
        known.set(key, Math.max(stacks.parent.push(stack), stacks.site.push(site), stacks.weight.push(0)) - 1);
      stack = known.get(key);
    }
    stacks.weight[stack] += 1e6;
  }
  const methods = series(5000, (i) => ({
    name: `Company.Product.Service${i % 300}.Method${i}(string,int)`,
    kind: i % 3 ? 'framework' : 'user',
  }));
  return {
    unit: 'nanoseconds',
    source: 'kernel',
    samples: 1e6,
    methods,
    sites: series(5000, (method) => ({ method })),
    stacks,
    bodies: [],
    sources: [],
  };
}

export async function pages() {
  const profile = largeProfile();
  const runs = [
    [
      '5,000 cases',
      runOf(
        series(1250, (group) =>
          series(4, (i) => ({ launches: series(8, (wave) => launchOf(wave, 10 + group * (1 + i / 5))) })),
        ),
      ),
      'timings',
      'tbody tr',
    ],
    [
      `A million samples in ${profile.stacks.site.length.toLocaleString('en')} stacks`,
      runOf([[{ profile }]]),
      'flame',
      '.flame button',
    ],
  ];
  const browser = await launchBrowser();
  const rows = [];
  for (const [name, run, view, selector] of runs) {
    const [saved, file] = ['run.json', 'report.html'].map((each) => join(scratchFolder(), each));
    writeFileSync(saved, JSON.stringify(run));
    const { seconds } = timed(process.execPath, [cli, 'report', saved, '--html', file]);
    const times = [];
    for (let i = 0; i < 5; i++) {
      const page = await browser.newPage();
      const began = performance.now();
      await page.goto(`${pathToFileURL(file)}#${view}`);
      await page.locator(selector).first().waitFor();
      await page.fill('#find', '12');
      await page.evaluate(() => new Promise(requestAnimationFrame));
      times.push(((performance.now() - began) / 1000).toFixed(2));
      await page.close();
    }
    rows.push([name, (statSync(file).size / 1e6).toFixed(1), times.join(' / '), seconds.toFixed(1)]);
  }
  await browser.close();
  printTable(['Run', 'Page, MB', 'Opened and searched, s', '`report --html`, s'], rows);
}
