import { type Answer, fromSamples, type Question } from './cause.js';

export function jitTime(question: Question): Answer {
  const advice =
    'Compile each expression tree or Regex once, and cache it. To speed up start-up, publish with ReadyToRun.';
  return fromSamples(question, 'jit', 'in the JIT compiler', advice);
}
