// A later release may add fields, and values to closed lists. Such a run is simulated here by changing saved ones.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { viewOf } from '../../src/analysis/view.js';
import { report } from '../../src/index.js';
import { pageOf } from '../../src/render/page/page.js';
import { renderTables } from '../../src/render/terminal.js';
import { fixture, folderWith } from '../cli.js';

const closedLists = ['source', 'kind', 'il', 'tier', 'unit', 'side', 'status', 'order'];
const saved = (name) => readFileSync(fixture('runs', name), 'utf8');

async function open(text) {
  const folder = folderWith({ 'later.json': text });
  const out = join(folder, 'again.json');
  const run = await report({ runs: [join(folder, 'later.json')], out });
  const views = viewOf(run);
  const shown = renderTables(views, run.sessions, run.notes, (_, plain) => plain);
  return { shown, page: pageOf(run, views, {}), savedAgain: JSON.parse(readFileSync(out, 'utf8')) };
}

test.each(readdirSync(fixture('runs')))('%s opens with a new value in any closed list, and keeps it', async (name) => {
  const keys = closedLists.filter((key) => saved(name).includes(`"${key}":`));
  expect(keys).toContain('status');
  for (const key of keys) {
    const later = JSON.parse(saved(name), (at, value) => (at === key && typeof value === 'string' ? 'novel' : value));
    const { shown, savedAgain } = await open(JSON.stringify(later));
    expect(shown, key).not.toMatch(/undefined|NaN/);
    expect(savedAgain.groups, key).toEqual(later.groups);
  }
});

test('a new value gets a note, and a new field is kept without one', async () => {
  const run = JSON.parse(saved('profile.json'));
  run.groups[0].cases[0].waits = [{ kind: 'lock' }];
  const withField = await open(JSON.stringify(run));
  expect(withField.savedAgain.groups[0].cases[0].waits).toEqual([{ kind: 'lock' }]);
  expect(withField.shown).not.toContain('does not know');

  run.groups[0].cases[0].profile.source = 'etw';
  expect((await open(JSON.stringify(run))).shown).toContain('does not know, such as "etw"');
});

test('a value of the wrong type is still damage', async () => {
  const run = JSON.parse(saved('profile.json'));
  run.groups[0].cases[0].profile.source = 7;
  await expect(open(JSON.stringify(run))).rejects.toThrow('is damaged at groups.0.cases.0.profile.source');
});
