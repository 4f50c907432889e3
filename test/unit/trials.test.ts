// How the trials of `explain --try` are chosen, judged and shown, and how their changes become a patch.
import { expect, test } from 'vitest';
import { settingsToTry } from '../../src/analysis/explain/trial-plan.js';
import { promising } from '../../src/analysis/explain/trials.js';
import { summarize } from '../../src/analysis/view.js';
import { validateRun } from '../../src/model/validate-run.js';
import { trialBlocks } from '../../src/render/trials.js';
import { changedTexts, compatibleChanges } from '../../src/targets/patch.js';
import { runOf, steady } from '../runs.js';

const launchesOf = (ns: number, spread: number) =>
  steady(
    'A',
    [0, 1, -1, 0.5, -0.5, 0].map((step) => ns * (1 + step * spread)),
  ).launches;
const timing = (ratio: number, spread = 0.002) => ({
  launches: launchesOf(100 * ratio, spread),
  reference: launchesOf(100, 0),
  alpha: 0.05,
});
const change = (text: string) => ({ kind: 'allocation', text, file: '/src/A.cs', line: 7 });
const first = (text: string, ratio: number, spread?: number) => ({
  changes: [change(text)],
  timing: timing(ratio, spread),
});
const second = (text: string, ratio: number, rest = {}) => ({ ...first(text, ratio), confirms: true, ...rest });
const resultWith = (trials: object[]) => steady('A', [100, 100, 100], { study: {}, trials });
const summaryWith = (trials: object[]) => summarize(validateRun(runOf([resultWith(trials)]), 'run.json')).cases[0];
const shown = (trials: object[]) => trialBlocks(resultWith(trials), 'A', (_, text) => text).join('\n');

test('the gain that is offered is that of the second measurement', () => {
  const { findings, explanation } = summaryWith([
    first('X', 0.5),
    first('Y', 1),
    second('X', 0.8, { patch: { text: 'diff', folder: '/shop' } }),
  ]);
  expect(findings).toMatchObject([
    { line: 7, tried: { change: 'X, at A.cs:7', verdict: 'faster', patch: 'diff', patchFolder: '/shop' } },
  ]);
  expect(findings[0].tried.ratio).toBeCloseTo(0.8);
  expect(explanation.rejected).toEqual([{ change: 'Y, at A.cs:7', reason: expect.stringMatching(/^same/) }]);
});

test.for([
  ['a lucky first measurement', [first('X', 0.5), second('X', 1)], /^a second measurement did not confirm it: same/],
  ['a small gain', [first('X', 0.97)], /^only 1.03\dx faster/],
  ['another result', [{ changes: [change('X')], obstacle: 'it changes the result' }], /^it changes the result$/],
])('%s is not offered', ([, trials, reason]) => {
  const { findings, explanation } = summaryWith(trials);
  expect(findings).toEqual([]);
  expect(explanation.rejected).toEqual([{ change: 'X, at A.cs:7', reason: expect.stringMatching(reason) }]);
});

test('all clear gains go on to the second measurement, or else the most hopeful change', () => {
  const chosen = (...trials) => promising(trials.map((trial) => ({ trial }))).map(({ trial }) => trial.changes[0].text);
  expect(chosen(first('A', 0.85), first('B', 0.5), first('C', 0.8, 0.6), first('D', 0.99))).toEqual(['B', 'A']);
  expect(chosen(first('C', 0.9, 0.6), first('D', 0.8, 0.6))).toEqual(['D']);
  expect(chosen(first('E', 1.2))).toEqual([]);
});

test('results that were not compared are never called equal', () => {
  const trials = [second('X', 0.5, { patch: { text: '+\u001b[2J' }, uncompared: 'it returns nothing' })];
  expect(summaryWith(trials).findings[0].tried.change).toBe('X, at A.cs:7 (it returns nothing)');
  expect(shown(trials)).toMatch(/check that it computes the same: it returns nothing\.\n\n {4}\+\\u001b/);
  expect(shown(trials)).not.toContain('equal');
  expect(shown([])).toMatch(/^Nothing was tried/);
});

test('a setting comes with its lines and its price', () => {
  const setting = { projectLines: '<A />', memory: { bytes: 3e8, referenceBytes: 4e7 } };
  expect(shown([second('X', 0.5, setting)])).toMatch(
    /300 MB of memory with it, and 40 MB without it\.\n.*project file:\n\n {4}<A \/>/,
  );
  expect(shown([second('X', 0.5, { projectLines: '<A />' })])).toContain('could not be measured');
});

test('a setting is tried only where the evidence points to it', () => {
  const tried = (summary: object, config = {}, isProgram = false) =>
    settingsToTry({}, summary, { config, isProgram }).map(({ text }) => text);
  const compiling = { findings: [{ kind: 'jit-time' }] };
  expect([tried({ gc: { timeShare: 0.02 } }), tried(compiling)]).toEqual([[], []]);
  expect(tried({ gc: { timeShare: 0.4 } }, { 'System.GC.Server': true })).toEqual([
    expect.stringContaining('generation 0'),
    'Turn server GC off',
    'Turn concurrent GC off',
  ]);
  expect(tried(compiling, {}, true)).toEqual(['Publish with ReadyToRun', 'Turn TieredPGO off']);
  expect(tried({}, { 'System.Runtime.TieredPGO': false })).toEqual(['Turn TieredPGO on']);
});

test('changes are joined unless they overlap, and an edit that they share is made once', () => {
  const edits = (...all) => ({ file: 'A.cs', edits: all.map(([start, end, text]) => ({ start, end, text })) });
  const [a, b, inside] = [
    edits([0, 0, '<'], [2, 5, 'X']),
    edits([0, 0, '<'], [2, 2, '-'], [5, 6, 'Y']),
    edits([3, 3, '!']),
  ];
  expect(compatibleChanges([a, inside, b])).toEqual([a, b]);
  expect(changedTexts({ 'A.cs': { text: 'abcdefg' }, 'B.cs': { text: 'z' } }, [a, b])).toEqual({
    'A.cs': '<ab-XYg',
    'B.cs': 'z',
  });
});
