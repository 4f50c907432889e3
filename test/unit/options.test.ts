import { expect, test } from 'vitest';
import { z } from 'zod';
import { runCommand } from '../../src/api/command.js';
import { callback } from '../../src/api/options.js';
import { asm, bench, compare, count, gc, InternalError, il, report, UserError } from '../../src/index.js';

const target = 'Missing.cs';

test.each([
  [bench, { target, launchCount: 0 }, '--launchCount must be a whole number, 1 or more.'],
  [bench, { target, budgetSeconds: Number.POSITIVE_INFINITY }, '--budget must be more than 0.'],
  [bench, { target, quick: true, precision: 0.01 }, '--quick and --precision ask for opposite things. Choose one.'],
  [bench, { target, filter: '*' }, 'The option "filter" is missing or has a wrong value.'],
  [bench, {}, 'The option "target" is missing or has a wrong value.'],
  [compare, { shard: { index: 3, count: 2 } }, 'There is no shard 3/2.'],
  [gc, { target, frequency: 0 }, '--frequency must be from 1 to 20000.'],
  [count, { target, counters: ['joules'] }, 'There is no counter "joules".'],
  [asm, { target, tier: 'tier9' }, 'There is no tier "tier9".'],
  [il, { method: 'M', runtimes: ['net8.0', 'mono'] }, 'il takes one runtime.'],
  [report, { runs: [] }, 'Name at least one saved run.'],
])('a bad option is refused before anything is opened: %#', async (command, options, message) => {
  const error = await command(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error).toMatchObject({ code: 'bad-option', message });
});

test('a bug has a code of its own, and an error from a callback comes back as it is', async () => {
  const schema = z.object({ onProgress: callback() });
  const bug = await runCommand(schema, {}, async ({ onProgress }) => onProgress()).catch((thrown) => thrown);
  expect(bug).toBeInstanceOf(InternalError);
  expect(bug).toMatchObject({ code: 'internal-error', cause: expect.any(TypeError) });

  const own = new RangeError('Enough.');
  const onProgress = () => {
    throw own;
  };
  await expect(runCommand(schema, { onProgress }, async (options) => options.onProgress())).rejects.toBe(own);
});
