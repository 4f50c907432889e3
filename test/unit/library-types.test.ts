import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { fixture, root, startProcess } from '../cli.js';

test('a program that was written against the released types still compiles', async () => {
  const tsc = join(root, 'node_modules', '.bin', 'tsc');
  expect(await startProcess(tsc, ['--project', fixture('released')]).done).toMatchObject({ code: 0, stdout: '' });
});

test('every released function and class is there at run time', () => {
  const declarations = readFileSync(fixture('released', 'api.d.ts'), 'utf8');
  const names = [...declarations.matchAll(/^export declare \w+ (\w+)/gm)].map(([, name]) => name);
  expect(names).toContain('UserError');
  expect(Object.keys(library)).toEqual(expect.arrayContaining(names));
});

/** A name may be added here, and none may ever be taken away. */
const exported = [
  'InternalError',
  'UserError',
  'asm',
  'bench',
  'compare',
  'count',
  'doctor',
  'explain',
  'exportHtml',
  'exportProfiles',
  'exportRun',
  'gate',
  'gc',
  'il',
  'listCases',
  'listCounters',
  'profile',
  'report',
  'summarize',
];

test.for(exported)('the library exports %s', (name) => expect(library).toHaveProperty(name, expect.any(Function)));
