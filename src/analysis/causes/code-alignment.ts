import { type Answer, type Question, stallTime, versus } from './cause.js';
import { heaviestPlace } from './side.js';

export function codeAlignment(question: Question): Answer {
  const { slow, fast } = question;
  const caveat = [slow, fast]
    .flatMap((side) => side?.summary.caveats ?? [])
    .find(({ kind }) => kind === 'code-alignment');
  const [own, other] = [slow.count('instructions'), fast?.count('instructions')];
  if (!fast || !own || !other) return { unchecked: 'It needs the instruction counts of two cases.' };
  if (Math.abs(own / other - 1) > 0.05 || slow.ns > 2.2 * fast.ns) return undefined;
  if (!caveat) return { unchecked: 'The processes did not show it, but their code may all have been aligned alike.' };
  return {
    ns: stallTime(question),
    place: heaviestPlace(slow.spots('code')),
    measured: `It runs ${versus(question, (side) => side.count('instructions'), 'instructions')}, and the same code takes longer at some addresses than at others.`,
    inferred: 'The difference is put down to where the code lies.',
    advice: 'Do not choose between them by this. Any edit can turn it around.',
  };
}
