import { type Answer, type Question, versus } from './cause.js';
import { fromMemory } from './memory.js';

export function gcSurvival(question: Question): Answer {
  const detail = `Its objects survive collections, so the GC promotes ${versus(question, ({ gc }) => gc?.promotedBytes, 'bytes')}.`;
  return fromMemory(
    question,
    'gc-survival',
    detail,
    'Release the objects sooner, reuse them, or keep the data in arrays of structs.',
  );
}
