// The cells of a results table.
import { expect, test } from 'vitest';
import { rowsOf } from '../../src/analysis/view.js';
import { costColumns } from '../../src/render/case-columns.js';
import { caseOf, launchOf } from '../runs.js';

// Each process makes 6,000 calls, so four of them make 24,000.
test.each([
  [[1, 0, 0], '~0.2 / 0 / 0'],
  [[7, 1, 0], '1.17 / ~0.2 / 0'],
])('a rate from few collections is shown as rough: %j in each process', (collections, text) => {
  const launches = [0, 1, 2, 3].map((wave) => launchOf(wave, 100, { collections }));
  const columns = costColumns(rowsOf([caseOf('A', launches)]), []);
  expect(columns.find(({ header }) => header.startsWith('Gen')).cells).toEqual([text]);
});
