// As in BenchmarkDotNet, "@args.rsp" stands for the arguments that are written in that file.
import { existsSync, readFileSync } from 'node:fs';
import type { Option } from '@commander-js/extra-typings';
import { UserError } from '../model/errors.js';
import { optionNamed } from './argv.js';

/** A target whose name starts with @ is left as it is, and so is a flag's value that names no file. */
export function expandResponseFiles(args: string[], options: readonly Option[]): string[] {
  return args.flatMap((arg, i) => {
    if (!arg.startsWith('@') || existsSync(arg)) return [arg];
    const file = arg.slice(1);
    return optionNamed(args[i - 1], options)?.required && !existsSync(file) ? [arg] : wordsIn(read(file));
  });
}

function read(file: string): string {
  try {
    const bytes = readFileSync(file);
    // Windows PowerShell writes UTF-16.
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
  } catch (cause) {
    const why = existsSync(file) ? 'cannot be read' : 'does not exist';
    throw new UserError(`The response file "${file}" ${why}.`, { code: 'bad-option', cause });
  }
}

/** Double quotes keep spaces within a word, and \" is a quote. Any other backslash is itself, as in a Windows path. */
function wordsIn(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => !line.trimStart().startsWith('#'));
  const words = lines.flatMap((line) => line.match(/(?:\\"|"(?:\\"|[^"])*"?|[^\s"])+/g) ?? []);
  return words.map((word) => word.replace(/\\?"/g, (quote) => (quote === '"' ? '' : '"')));
}
