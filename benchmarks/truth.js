// Sets jitlens's ratio for each pair of truth/Pairs.cs beside the ratio from a plain loop of ten seconds.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { bench, listCases, summarize } from '../dist/index.js';
import { sum } from '../dist/stats/moments.js';
import { here, printTable, scratchFolder, timed } from './harness.js';
import { theirRatios } from './versus.js';

const pairsFile = join(here, 'truth', 'Pairs.cs');
const warmUpMs = 500;
const turnMs = 100;
const turns = 100;
/** These caveats name a reason why a ratio may differ from that of a long loop. */
const reasons = ['rare-cost', 'other-threads', 'drift', 'deferred', 'code-alignment', 'not-final-tier', 'jit-active'];

function buildPlainLoop() {
  const folder = scratchFolder();
  timed('dotnet', ['new', 'console', '--name', 'PlainLoop', '--output', folder]);
  rmSync(join(folder, 'Program.cs'));
  cpSync(join(here, 'truth'), folder, { recursive: true });
  timed('dotnet', ['build', folder, '-c', 'Release', '--disable-build-servers', '--output', join(folder, 'out')]);
  return join(folder, 'out', 'PlainLoop.dll');
}

function startLoop(program, pair, method) {
  const child = spawn('dotnet', [program, pair, method], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exited = once(child, 'exit');
  const loop = { child, turns: [] };
  loop.takeTurn = async (ms) => {
    child.kill('SIGCONT');
    child.stdin.write(`${ms}\n`);
    const { value: answer } = await lines.next();
    if (!answer) throw new Error(`The plain loop of ${pair}.${method} ended: ${(await exited).filter(Boolean)}`);
    const [calls, ns] = answer.split(' ').map(Number);
    child.kill('SIGSTOP');
    return { calls, ns };
  };
  return loop;
}

const timePerCall = (taken) => sum(taken.map(({ ns }) => ns)) / sum(taken.map(({ calls }) => calls));

/**
 * Each method loops for ten seconds in its own process, after a warm-up. This kind of machine can change its
 * speed by more than 10% within seconds. So the two loops take turns, and they pause halfway while jitlens measures.
 */
async function measurePair(program, pair) {
  const loops = [];
  for (const method of ['A', 'B']) {
    loops.push(startLoop(program, pair, method));
    await loops.at(-1).takeTurn(warmUpMs);
  }
  const takeHalfTheTurns = async () => {
    for (let turn = 0; turn < turns / 2; turn++) for (const loop of loops) loop.turns.push(await loop.takeTurn(turnMs));
  };
  const ratioOver = (from, to) => {
    const [a, b] = loops.map((loop) => timePerCall(loop.turns.slice(from, to)));
    return b / a;
  };
  await takeHalfTheTurns();
  const measured = await jitlensRatio(pair);
  await takeHalfTheTurns();
  for (const { child } of loops) child.kill('SIGKILL');
  const fifths = [0, 1, 2, 3, 4].map((i) => ratioOver((i * turns) / 5, ((i + 1) * turns) / 5));
  return { pair, plain: ratioOver(0, turns), fifths, ...measured };
}

/** PAIRS is a pattern that selects some of them. */
async function pairNames() {
  const { cases } = await listCases({ target: pairsFile, filter: ['*.A'] });
  return cases
    .map(({ name }) => name.replace(/\.A$/, ''))
    .filter((pair) => new RegExp(process.env.PAIRS ?? '').test(pair));
}

async function jitlensRatio(pair) {
  const { cases } = summarize(await bench({ target: pairsFile, filter: [`${pair}.*`] }));
  const caveats = [...new Set(cases.flatMap((each) => each.caveats.map(({ kind }) => kind)))];
  const { ratio, low, high } = cases[1].versus;
  return { ratio, low, high, caveats };
}

function printTruth(rows) {
  const isRight = ({ plain, ratio }) => Math.abs(ratio / plain - 1) <= 0.1;
  const count = (test) => `${rows.filter(test).length} of ${rows.length}`;
  printTable(
    ['Pair', 'Plain loop', 'Its range over two seconds at a time', 'jitlens', 'Off by', 'Caveats'],
    rows.map(({ pair, plain, fifths, ratio, caveats }) => [
      pair,
      plain.toPrecision(3),
      [Math.min(...fifths), Math.max(...fifths)].map((each) => each.toPrecision(3)).join('-'),
      ratio.toPrecision(3),
      `${((ratio / plain - 1) * 100).toFixed(1)}%`,
      caveats.join(', '),
    ]),
  );
  printTable(
    ['Within 10%', 'Within 10%, or a caveat names a reason', 'Within 10%, but with a caveat'],
    [
      [
        count(isRight),
        count((row) => isRight(row) || row.caveats.some((kind) => reasons.includes(kind))),
        count((row) => isRight(row) && row.caveats.length > 0),
      ],
    ],
  );
}

export async function truth() {
  const program = buildPlainLoop();
  const rows = [];
  for (const pair of await pairNames()) {
    rows.push(await measurePair(program, pair));
    console.error(JSON.stringify(rows.at(-1)));
  }
  printTruth(rows);
}

/** These pairs have a setup that runs shared code for A alone. BenchmarkDotNet leaves the runtime's tiering as it is. */
export async function setups() {
  const pairs = ['RulesWithoutSetup', 'RulesAfter10Ms', 'CheckedInSetup', 'RulesAfter60Ms', 'RulesAfter500Ms'];
  const theirs = await theirRatios(pairs);
  const rows = [];
  for (const pair of pairs)
    rows.push([pair, theirs.get(pair).toPrecision(3), (await jitlensRatio(pair)).ratio.toPrecision(3)]);
  printTable(['Pair', 'BenchmarkDotNet', 'jitlens'], rows);
}
