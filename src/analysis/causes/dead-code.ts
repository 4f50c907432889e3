import { type Answer, amount, type Question } from './cause.js';
import { heaviestPlace } from './side.js';

export function deadCode({ slow, fast }: Question): Answer {
  const side = fast ?? slow;
  if (!side.summary.caveats.some(({ kind }) => kind === 'empty-method')) return undefined;
  const instructions = side.count('instructions');
  // More than a constant, a field and the return is work, however cheap.
  if ((instructions ?? 0) > 4 || side.bytes > 0) return undefined;
  const counted = instructions === undefined ? '' : `, and runs ${amount(instructions)} instructions`;
  return {
    ns: slow.ns - (fast?.ns ?? 0),
    place: heaviestPlace(side.executed),
    measured: `${fast ? 'The faster case' : 'It'} cannot be told from an empty method${counted}.`,
    inferred: 'If its source does more than that, the JIT has removed the work or worked out the result beforehand.',
    advice: 'Return the result, and take the inputs from fields.',
  };
}
