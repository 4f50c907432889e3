import { type Answer, fromSamples, type Question } from './cause.js';

export function jitTime(question: Question): Answer {
  const advice =
    'Compile an expression or a regular expression once and keep it. For start-up, publish with ReadyToRun.';
  return fromSamples(question, 'jit', 'in the JIT compiler', advice);
}
