import { type Answer, fromSamples, type Question } from './cause.js';

export function waiting(question: Question): Answer {
  const advice = 'Look for sleeps, blocking I/O and hand-offs between threads. Batch them, or run them concurrently.';
  return fromSamples(question, 'waiting', 'waiting time, when no thread was running', advice);
}
