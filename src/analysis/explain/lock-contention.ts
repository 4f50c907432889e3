import { type Answer, fromSamples, type Question, versus } from './cause.js';

export function lockContention(question: Question): Answer {
  const waits = versus(question, ({ summary }) => summary.threading?.lockContentions, 'lock contentions');
  const advice =
    'Give each thread its own state and combine the results at the end, or hold the lock for a shorter time.';
  return fromSamples(
    question,
    'locks',
    'in taking and releasing locks',
    advice,
    question.slow.summary.threading ? `It has ${waits}. ` : '',
  );
}
