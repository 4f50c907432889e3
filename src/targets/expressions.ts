// This file turns the expressions of --code into a C# file, which is then a target like any other.
//
// Each expression is a lambda in the method that runs the setup. So the compiler infers its type, and the setup's
// variables become fields, which the JIT cannot take for constants. The probe calls the lambda's method directly.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cacheFolder, cacheRoot, digest } from '../host/cache.js';
import { writeText } from '../host/files.js';
import { UserError } from '../model/errors.js';
import { expressionAttribute } from '../suite/names.js';
import type { BuildFailure } from './build-failure.js';

export interface Expressions {
  code: string[];
  setup: string[];
  using: string[];
  /** Each is NAME@VERSION. */
  nuget: string[];
}

/** What the user typed stands between these lines, so that a compiler error can be traced back to it. */
const begin = '// jitlens: ';
const end = '// jitlens.';
const heading = '// This file was generated from --code.';
const folder = 'generated';
const fileName = 'Expressions.cs';

const typed = (flag: string, text: string) => [`${begin}${flag}`, text, end];
const mayAwait = (text: string) => (/\bawait\b/.test(text) ? 'async ' : '');
const withoutSemicolon = (text: string) => text.replace(/[;\s]+$/, '').trim();

function sourceOf({ code, setup, using, nuget }: Expressions): string {
  const expressions = code.map(withoutSemicolon);
  const lambdas = expressions.flatMap((text, i) => {
    const repeats = expressions.slice(0, i).filter((each) => each === text).length;
    const name = JSON.stringify(`${text.replace(/\s+/g, ' ')}${repeats > 0 ? ` #${repeats + 1}` : ''}`);
    const attributes = `[Benchmark(Description = ${name}), ${expressionAttribute}]`;
    return [`var jitlens${i} = ${attributes} ${mayAwait(text)}() =>`, ...typed('--code', text), ';'];
  });
  return [
    heading,
    ...nuget.map((reference) => `#:package ${reference}`),
    'using BenchmarkDotNet.Attributes;',
    ...using.flatMap((name) => typed('--using', `using ${withoutSemicolon(name).replace(/^using\s+/, '')};`)),
    `class ${expressionAttribute} : Attribute;`,
    'static class Expressions {',
    'static Delegate[] JitlensSetUp() => Run().GetAwaiter().GetResult();',
    'static async Task<Delegate[]> Run() {',
    ...setup.flatMap((text) => [...typed('--setup', text), ';']),
    ...lambdas,
    `return [${expressions.map((_, i) => `jitlens${i}`).join(', ')}];`,
    '}}',
    '',
  ].join('\n');
}

/** The same expressions always get the same path, so they are compiled once. */
export async function writeExpressions(expressions: Expressions): Promise<string> {
  const source = sourceOf(expressions);
  const file = join(await cacheFolder(folder, digest(source)), fileName);
  if (!existsSync(file)) await writeText(file, source);
  return file;
}

/** Says whether a target is one that `writeExpressions` returned. */
export function isExpressionTarget(target: string): boolean {
  return basename(target) === fileName && dirname(dirname(target)) === join(cacheRoot(), folder);
}

/** If the source was generated here, this returns a failure whose errors point into what the user typed. */
export function failureInTypedText(failure: BuildFailure, source: string): UserError {
  if (!source.startsWith(heading)) return failure;
  const lines = source.split('\n');
  const messages = failure.errors.map(({ code, message, text }) => {
    const [, row, column] = /Expressions\.cs\((\d+),(\d+)\)/.exec(text)?.map(Number) ?? [];
    const start = lines.slice(0, row ?? 0).findLastIndex((line) => line.startsWith(begin));
    if (!row || !column || start < 0) return `error ${code}: ${message}`;
    // An unclosed bracket is noticed only after the text, and is shown at its end.
    const index = Math.min(row - 1, lines.indexOf(end, start) - 1);
    const line = lines[index] ?? '';
    const flag = lines[start]?.slice(begin.length);
    const caret = `${' '.repeat(index === row - 1 ? column - 1 : line.length)}^`;
    return `In ${flag}, error ${code}: ${message}\n  ${line}\n  ${caret}`;
  });
  if (messages.length === 0) return failure;
  // After a syntax error, the compiler misreads the generated code too.
  const shown = failure.errors[0]?.code.startsWith('CS1') ? messages.slice(0, 1) : messages.slice(0, 5);
  return new UserError(['The code did not build.', ...shown].join('\n'), { code: 'build-failed' });
}
