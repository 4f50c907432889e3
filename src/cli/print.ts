import { styleText } from 'node:util';
import { type Paint, printable } from '../render/words.js';

export const paint: Paint = (style, text) => styleText(style, text, { stream: process.stdout });

export function printJson(document: unknown): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

export function printNotes(notes: string[]): void {
  for (const note of notes) process.stderr.write(`Note: ${printable(note)}\n`);
}
