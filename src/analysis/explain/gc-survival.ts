import { type Answer, type Question, versus } from './cause.js';
import { fromMemory } from './memory.js';

export function gcSurvival(question: Question): Answer {
  const detail = `, and its objects survive: the collector promotes ${versus(question, ({ gc }) => gc?.promotedBytes, 'bytes')}`;
  return fromMemory(
    question,
    'gc-survival',
    detail,
    'Let the objects die sooner, reuse them, or keep the data in arrays of structs.',
  );
}
