import { type Answer, fromSamples, type Question, versus } from './cause.js';

export function exceptions(question: Question): Answer {
  const thrown = question.slow.summary.exceptions;
  if (thrown === 0) return undefined;
  const counted = thrown ? `It throws ${versus(question, ({ summary }) => summary.exceptions, 'exceptions')}. ` : '';
  const advice = 'If the failure is common, check for it first, or use a Try method such as TryParse.';
  return fromSamples(question, 'exceptions', 'in throwing and catching', advice, counted);
}
