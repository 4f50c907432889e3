// The framing of the private channel, whose other end is probe/Channel.cs. A word is a double in the machine's own
// byte order, since both ends run on one machine.
//
// A request is its size in bytes, then its fields. A number is a word; text is its length, then UTF-16 code units
// padded to a whole word. A reply is its kind, its size in bytes, then words (kind 0) or ASCII JSON (1, and 2 for a failure).
import type { Thrown } from '../../model/discovery.js';

export type Field = number | string;
export type Reply = { numbers: number[] } | { document: unknown } | { failure: Thrown };

const word = 8;
const header = 2 * word;

export function encode(fields: readonly Field[]): Uint8Array {
  const wordsOf = (field: Field) => (typeof field === 'number' ? 1 : 1 + Math.ceil(field.length / 4));
  const words = new Float64Array(fields.reduce<number>((total, field) => total + wordsOf(field), 1));
  words[0] = (words.length - 1) * word;
  let next = 1;
  for (const field of fields) {
    words[next] = typeof field === 'number' ? field : field.length;
    if (typeof field === 'string') {
      const units = new Uint16Array(words.buffer, (next + 1) * word, field.length);
      for (let i = 0; i < field.length; i++) units[i] = field.charCodeAt(i);
    }
    next += wordsOf(field);
  }
  return new Uint8Array(words.buffer);
}

/** Returns a function that takes the stream's chunks and gives a reply when one is whole. The probe sends one at a time. */
export function replyReader(): (chunk: Buffer) => Reply | undefined {
  let chunks: Buffer[] = [];
  let received = 0;
  const wordsIn = (bytes: Buffer) => [...new Float64Array(new Uint8Array(bytes).buffer)];
  return (chunk) => {
    chunks.push(chunk);
    received += chunk.length;
    if (received < header) return undefined;
    const [kind, size = 0] = wordsIn(Buffer.concat(chunks.slice(0, header), header));
    if (received < header + size) return undefined;
    const body = Buffer.concat(chunks).subarray(header);
    chunks = [];
    received = 0;
    if (kind === 0) return { numbers: wordsIn(body) };
    const document = JSON.parse(body.toString('latin1'));
    return kind === 1 ? { document } : { failure: document };
  };
}
