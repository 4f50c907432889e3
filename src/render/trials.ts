// This file puts the trials of `explain --try` into words.
import { changeText, type Gain, judgeTrials } from '../analysis/explain/trials.js';
import type { CaseResult } from '../model/run.js';
import { oneLine, type Paint, printable, verdictText } from './words.js';

export function trialBlocks(result: CaseResult, title: string, paint: Paint): string[] {
  if (!result.trials) return [];
  const { confirmed, rejected } = judgeTrials(result);
  const blocks = confirmed.map((gain) => gainLines(gain, title, paint));
  if (result.trials.length === 0)
    blocks.push([
      oneLine(
        `Nothing was tried on ${title}. jitlens knows no change that is safe for its hot lines, and no setting that fits.`,
      ),
    ]);
  if (rejected.length > 0) {
    const list = rejected.map(({ change, reason }) => `${change}: ${reason.replace(/\.$/, '')}.`).join(' ');
    blocks.push([oneLine(`Tried on ${title}, and not offered: ${list}`)]);
  }
  return blocks.map((lines) => lines.join('\n'));
}

function gainLines({ trial, tried }: Gain, title: string, paint: Paint): string[] {
  const { patch, projectLines = '', price } = tried;
  const heading = `With this ${patch ? 'patch' : 'setting'}, ${title} is ${verdictText(tried)}, as a second measurement confirmed:`;
  const sentences = [
    ...trial.changes.map((change) => `${changeText(change)}.`),
    trial.uncompared
      ? `Before you keep it, check that it computes the same: ${trial.uncompared}.`
      : 'The results are equal.',
    ...(trial.patch?.folder ? [whereToApply(trial.patch.folder)] : []),
    ...(price ? [price] : []),
    ...(projectLines ? ['Add these lines to the project file:'] : []),
  ];
  const colours: Record<string, 'green' | 'red' | 'dim'> = { '+': 'green', '-': 'red', '@': 'dim' };
  const code = (patch ?? projectLines)
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !line.startsWith('diff --git'))
    .map((line) => {
      const text = printable(line.replaceAll('\t', '    ').replace('\uFEFF', ''));
      const colour = colours[line.charAt(0)];
      return `    ${colour ? paint(colour, text) : text}`.trimEnd();
    });
  const words = [paint('bold', oneLine(heading)), ...sentences.map((text) => `  ${oneLine(text)}`)];
  return patch || projectLines ? [...words, '', ...code] : words;
}

export const whereToApply = (folder: string) => `Run "git apply" in ${folder}, where the paths of the patch start.`;
