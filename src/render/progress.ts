import type { Progress } from '../model/progress.js';
import { oneLine, secondsText } from './words.js';

export function progressSubject(progress: Progress): string {
  if (progress.phase === 'measuring') return `Measuring ${progress.label}`;
  return `${progress.phase === 'building' ? 'Building' : 'Running'} ${progress.target}`;
}

export function progressText(progress: Progress): string {
  if (progress.phase !== 'measuring') return oneLine(progressSubject(progress));
  const { done, total, secondsLeft } = progress;
  const left = secondsLeft === undefined ? '' : `, about ${secondsText(Math.ceil(secondsLeft))} left`;
  const cases = total > 1 ? `: ${done} of ${total} cases done` : '';
  return oneLine(`${progressSubject(progress)}${cases}${left}`);
}
