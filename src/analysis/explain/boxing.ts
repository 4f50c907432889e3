import { percent } from '../../model/percent.js';
import type { Answer, Question } from './cause.js';
import { boxedBytes, fromMemory } from './memory.js';

export function boxing(question: Question): Answer {
  const { slow } = question;
  const type = slow.heap?.allocated?.types.find(({ boxed }) => boxed)?.name;
  const detail = `${percent(Math.min(1, boxedBytes(slow) / slow.bytes))} of the sampled bytes are boxed values such as ${type}.`;
  return fromMemory(
    question,
    'boxing',
    detail,
    'Use a generic type or method, so that the value is not converted to object or to an interface.',
  );
}
