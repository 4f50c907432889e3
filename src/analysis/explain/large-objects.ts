import { type Answer, amount, type Question } from './cause.js';
import { fromMemory } from './memory.js';

export function largeObjects(question: Question): Answer {
  const detail = `About ${amount(question.slow.gc?.largeObjectBytes ?? 0)} bytes go to the large object heap, which only a full collection frees.`;
  return fromMemory(
    question,
    'large-objects',
    detail,
    'Rent the buffer from ArrayPool, or keep each object below 85,000 bytes.',
  );
}
