import type { Answer, Question } from './cause.js';
import { fromMemory } from './memory.js';

export function allocation(question: Question): Answer {
  const [type] = question.slow.gc?.types ?? [];
  const advice = 'Reuse objects and buffers, or use spans and structs instead.';
  return fromMemory(question, 'allocation', type ? `The type with the most bytes is ${type.name}.` : '', advice);
}
