import { type Answer, fromSamples, type Question } from './cause.js';

export function waiting(question: Question): Answer {
  const advice = 'Look for sleeps, blocking I/O and handovers between threads. Batch them, or overlap them.';
  return fromSamples(question, 'waiting', 'of waiting, with no thread running', advice);
}
