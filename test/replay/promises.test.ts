// What later releases must keep: the flags, and the runs that users saved.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as codeFlags from '../../src/cli/code-flags.js';
import * as compareFlags from '../../src/cli/compare-flags.js';
import * as flags from '../../src/cli/flags.js';
import * as observeFlags from '../../src/cli/observe-flags.js';
import { report, summarize } from '../../src/index.js';
import { runSchema } from '../../src/model/run.js';
import { fixture, jitlens, root } from '../cli.js';

const commands = Object.entries({ ...flags, ...compareFlags, ...observeFlags, ...codeFlags })
  .flatMap(([name, make]) => (name.endsWith('Command') ? make() : []))
  .sort((a, b) => a.name().localeCompare(b.name()));

test('the flags stay (a new one is added with "npm test -- promises --update")', async () => {
  const lines = commands.flatMap((command) => [
    `${command.name()} ${command.usage()}`,
    ...command.options.map((option) => `  ${option.flags}`).sort(),
  ]);
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(fixture('flags.txt'));
});

test("each command's help has an example", async () => {
  for (const command of commands) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples?:\\n.*jitlens ${command.name()}`));
  }
  expect((await jitlens(['gc', '--help'])).stdout).toMatch(/Examples?:\n.*jitlens gc/);
});

test('bash completes commands and flags, and leaves files to itself', async () => {
  const { stdout: script } = await jitlens(['complete', 'bash']);
  const offered = (...words) =>
    execFileSync(
      'bash',
      [
        '-c',
        `${script}\nCOMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _jitlens; echo \${COMPREPLY[@]}`,
        '',
        'jitlens',
        ...words,
      ],
      { encoding: 'utf8' },
    ).trim();
  expect([offered('ex'), offered('bench', '--fi'), offered('gc', '--fi'), offered('bench', 'Fi')]).toEqual([
    'explain',
    '--first-call --filter',
    '--filter',
    '',
  ]);
});

const schemaFile = join(root, 'docs', 'run.schema.json');

test('the published schema is that of the code', async () => {
  const schema = {
    ...z.toJSONSchema(runSchema, { io: 'input', reused: 'ref' }),
    title: 'A saved run of jitlens, format 1',
  };
  await expect(`${JSON.stringify(schema, null, 1)}\n`).toMatchFileSnapshot(schemaFile);
});

const isValid = new Ajv({ strict: false, validateFormats: false }).compile(
  JSON.parse(readFileSync(schemaFile, 'utf8')),
);
const savedRuns = readdirSync(fixture('runs'));

test('the command shows every saved run', async () => {
  const files = savedRuns.map((name) => fixture('runs', name));
  const { code, stdout, stderr } = await jitlens(['report', ...files]);
  expect([code, stderr]).toEqual([0, '']);
  const tables = files.flatMap((file) => JSON.parse(readFileSync(file, 'utf8')).groups.map(({ table }) => table.type));
  for (const title of tables) expect(stdout).toContain(title);
});

test.for(savedRuns)('the saved run %s opens whole, and meets that schema', async (name) => {
  const saved = JSON.parse(readFileSync(fixture('runs', name), 'utf8'));
  const run = await report({ runs: [fixture('runs', name)] });
  expect(run).toEqual(saved);
  expect(summarize(run).cases.map(({ status }) => status)).toContain('ok');
  expect([isValid(saved), isValid({ ...saved, groups: [{}] })]).toEqual([true, false]);
});
