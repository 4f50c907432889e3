import { percent } from '../../model/percent.js';
import type { Answer, Question } from './cause.js';
import { boxedBytes, fromMemory } from './memory.js';

export function boxing(question: Question): Answer {
  const { slow } = question;
  const type = slow.heap?.allocated?.types.find(({ boxed }) => boxed)?.name;
  const detail = `, and ${percent(Math.min(1, boxedBytes(slow) / slow.bytes))} of the sampled bytes are boxed values such as ${type}`;
  return fromMemory(
    question,
    'boxing',
    detail,
    'Keep the value out of object and interface variables: use a generic type or method.',
  );
}
