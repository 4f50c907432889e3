import type { Answer, Question } from './cause.js';
import { fromMemory } from './memory.js';

export function allocation(question: Question): Answer {
  const [type] = question.slow.gc?.types ?? [];
  const advice = 'Reuse the objects or buffers, or work on spans and structs.';
  return fromMemory(question, 'allocation', type ? `, most of all ${type.name}` : '', advice);
}
