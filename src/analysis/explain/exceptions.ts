import { type Answer, fromSamples, type Question, versus } from './cause.js';

export function exceptions(question: Question): Answer {
  const thrown = question.slow.summary.exceptions;
  if (thrown === 0) return undefined;
  const counted = thrown ? `It throws ${versus(question, ({ summary }) => summary.exceptions, 'exceptions')}. ` : '';
  const advice = 'Test beforehand, or use a Try method, where the failure is usual.';
  return fromSamples(question, 'exceptions', 'in throwing and catching', advice, counted);
}
