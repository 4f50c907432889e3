// The queries of real database libraries.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { planted, plantedLines, secrets, startShop } from '../../benchmarks/services/shop.js';
import { explain } from '../../src/index.js';
import { dotnet, fixture, folderWith, lineIn } from '../cli.js';
import { resultsOf, withEnv } from '../library.js';
import { loadForTest, secret, startForTest } from '../service.js';

const initdb = process.env.JITLENS_TEST_INITDB;

test.skipIf(!initdb)(
  'repeated queries of EF Core and of Npgsql by itself are named at their lines',
  { tags: ['long'] },
  async () => {
    // As root, PostgreSQL runs as another user, who cannot enter the tests' own temporary folder.
    const scratch = mkdtempSync('/tmp/jitlens-shop-');
    const shop = await withEnv({ PATH: `${process.env.PATH}${delimiter}${dirname(initdb)}` }, () => startShop(scratch));
    onTestFinished(async () => {
      await shop.stop();
      rmSync(scratch, { recursive: true });
    });
    const path = '/api/reports/squares';
    const chosen = [
      ...planted.filter(({ name }) => /^(n-plus-one|save-in-loop|sequential-http|slow-query)/.test(name)),
      { name: 'plain-npgsql', route: `GET ${path}`, request: () => ({ path }), causes: ['repeated-queries'] },
    ];
    loadForTest(
      shop.port,
      chosen.map((route) => ({ ...route, pauseMs: 20 })),
    );
    await setTimeout(3000);
    const { run, cases } = await resultsOf(explain({ target: `pid:${shop.pid}`, durationSeconds: 4 }));
    const repeated = chosen.filter(({ causes }) => causes.includes('repeated-queries'));
    expect(repeated).toHaveLength(4);
    for (const { name, route } of repeated) {
      const { kind, file, line } = cases[0].findings.find((each) => each.route === route);
      expect([kind, plantedLines(name)]).toEqual([
        'repeated-queries',
        expect.arrayContaining([{ file: basename(file), line }]),
      ]);
    }
    // Both EF Core and Npgsql report each query.
    expect(cases[0].requests.find(({ route }) => route.endsWith('/activity')).calls).toMatchObject([
      { kind: 'query', perRequest: 1 },
    ]);
    const recorded = JSON.stringify(run);
    expect(Object.values(secrets).filter((value) => recorded.includes(value))).toEqual([]);
  },
);

test('the blocking queries of EF Core on SQLite, and those of SqlClient, are seen and masked', {
  tags: ['long'],
}, async () => {
  const folder = folderWith();
  cpSync(fixture('queries'), folder, { recursive: true });
  dotnet(['build', '-c', 'Release', '-o', 'out'], folder);
  const { port, target } = await startForTest('dotnet', [join(folder, 'out', 'Queries.dll')]);
  loadForTest(
    port,
    ['/titles', '/closed'].map((path) => ({ route: path, request: () => ({ path }), pauseMs: 20 })),
  );
  await setTimeout(2000);
  const [{ requests, findings }] = (await resultsOf(explain({ target, durationSeconds: 2 }))).cases;
  const callsOf = (route) => requests.find((each) => each.route === route).calls;
  const line = lineIn(fixture('queries', 'Program.cs'), '.First(book');
  expect(callsOf('GET /titles')).toMatchObject([{ kind: 'query', perRequest: 20, line }]);
  expect(findings).toContainEqual(expect.objectContaining({ kind: 'repeated-queries', line }));
  expect(callsOf('GET /closed')).toMatchObject([{ text: 'SELECT Id FROM Members WHERE Name = ?', perRequest: 1 }]);
  expect(JSON.stringify(requests)).not.toContain(secret);
});
