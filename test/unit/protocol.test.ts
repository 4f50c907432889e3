// jitlens and its probe each have their own copy of the protocol's tables. These tests keep them equal.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as commands from '../../src/runtimes/probe-client/commands.js';
import { replyKinds, replyReader } from '../../src/runtimes/probe-client/wire.js';
import { root } from '../cli.js';

function membersOf(file, name) {
  const source = readFileSync(join(root, 'probe', file), 'utf8');
  const [, body] = new RegExp(`enum ${name}\\s*\\{([^}]*)\\}`).exec(source);
  return body.match(/[A-Z]\w*/g).map((member) => member[0].toLowerCase() + member.slice(1));
}

test('the commands have the same numbers at both ends', () => {
  const numbered = membersOf('Program.cs', 'Command').map((name, i) => [name, i + 1]);
  expect(Object.fromEntries(numbered)).toEqual(commands.commandCodes);
});

test("the kinds of reply and a slice's figures have the same order at both ends", () => {
  expect(membersOf('Channel.cs', 'Kind')).toEqual(replyKinds);
  expect(membersOf('Meter.cs', 'Figure')).toEqual([...commands.sliceFigures, 'count']);
});

test.each([
  ['too few numbers', (probe) => commands.slice(probe, { calls: 1 }), { numbers: [1, 2] }],
  ['too many numbers', commands.cleanup, { numbers: [1] }],
  ['a document for numbers', commands.collect, { document: {} }],
  ['numbers for a document', commands.listFramework, { numbers: [] }],
  ['a document of another shape', (probe) => commands.describe(probe, 'A.dll'), { document: { classes: [] } }],
])('a reply with %s is a bug in jitlens', async (_, command, reply) => {
  await expect(command({ ask: async () => reply })).rejects.toMatchObject({ code: 'internal-error' });
});

test.each([
  ['an unknown kind', [9, 0]],
  ['a part of a word', [0, 3]],
  ['more than it announces', [0, 0, 1]],
  ['a document that is not JSON', [1, 8, 1]],
])('a reply with %s is not read', (_, words) => {
  expect(replyReader()(Buffer.from(new Float64Array(words).buffer))).toHaveProperty('breach');
});
