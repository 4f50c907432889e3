// This file rewrites what people type for BenchmarkDotNet, or out of habit, into what the parser expects.
import { existsSync } from 'node:fs';
import type { Option } from '@commander-js/extra-typings';

/**
 * Returns jitlens's own arguments, and those after a lone -- that are meant for the user's program, if the command's
 * usage has them.
 */
export function splitArguments(args: string[], usage = ''): [string[], string[]] {
  const end = usage.includes('[-- ') ? args.indexOf('--') : -1;
  return end < 0 ? [args, []] : [args.slice(0, end), args.slice(end + 1)];
}

export function optionNamed(arg: string | undefined, options: readonly Option[]): Option | undefined {
  if (arg === undefined) return undefined;
  return options.find(({ long, short }) => arg === short || arg.toLowerCase() === long?.toLowerCase());
}

/** `args` are those after "bench". */
export function normalize(args: string[], options: readonly Option[]): string[] {
  const optionFor = (arg: string) => optionNamed(arg, options);
  const words = withoutTruthValues(args, optionFor).flatMap((arg, i, all) => {
    if (arg === '-h' && (all[i + 1] ?? '-').startsWith('-')) return ['--help'];
    const [name = '', value] = arg.split(/=(.*)/s, 2);
    const option = name.startsWith('--') ? optionFor(name) : undefined;
    if (!option?.long) return [arg];
    return value === undefined ? [option.long] : [`${option.long}=${value}`];
  });
  return targetFirst(words, optionFor);
}

/** BenchmarkDotNet lets a switch have a value, as in "--keepFiles true". With "false" the switch is left out. */
function withoutTruthValues(args: string[], optionFor: (arg: string) => Option | undefined): string[] {
  const isSwitch = (arg = '') => optionFor(arg)?.isBoolean();
  const isTruth = (arg = '') => /^(true|false)$/i.test(arg);
  return args.flatMap((arg, i) => {
    if (isTruth(arg) && isSwitch(args[i - 1])) return [];
    const [name = '', value = args[i + 1]] = arg.split(/=(.*)/s, 2);
    if (!isSwitch(name) || !isTruth(value)) return [arg];
    return value?.toLowerCase() === 'true' ? [name] : [];
  });
}

/** In "--filter A B Fill.cs" or "--list Fill.cs", the flag would swallow the target. */
function targetFirst(words: string[], optionFor: (arg: string) => Option | undefined): string[] {
  if (!words[0]?.startsWith('-')) return words;
  const swallowed = words.findLastIndex((word, i) => {
    const flag = words.slice(0, i).findLastIndex((each) => each.startsWith('-'));
    const option = optionFor(words[flag] ?? '');
    const isExtra = option?.optional || (option?.variadic && i - flag > 1);
    return isExtra && (words[i + 1] ?? '-').startsWith('-') && existsSync(word);
  });
  return swallowed < 0 ? words : [...words.slice(swallowed, swallowed + 1), ...words.toSpliced(swallowed, 1)];
}

/**
 * After "dotnet run", a lone -- comes before BenchmarkDotNet's flags. For a plain program they are its own all the
 * same.
 */
export function startsWithFlag([first = '']: string[], options: readonly Option[]): boolean {
  return first.startsWith('@') || optionNamed(first.replace(/=.*/s, ''), options) !== undefined;
}
