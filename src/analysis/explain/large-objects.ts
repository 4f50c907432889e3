import { type Answer, amount, type Question } from './cause.js';
import { fromMemory } from './memory.js';

export function largeObjects(question: Question): Answer {
  const detail = `, about ${amount(question.slow.gc?.largeObjectBytes ?? 0)} of them in large objects, which only a full collection frees`;
  return fromMemory(
    question,
    'large-objects',
    detail,
    'Rent the buffer from ArrayPool, or keep each below 85,000 bytes.',
  );
}
