// `profile` and `gc` record their target in the same way, and differ in how they read the recording.
import { type RecordingAnalysis, recordingCollector, usualFrequency } from '../collectors/recording/collector.js';
import type { Run } from '../model/run.js';
import { measure } from '../pipeline/measure.js';
import { observationStep } from '../pipeline/observe.js';
import { loadRecordedFile, loadWorkloads } from '../targets/load.js';
import { openTarget } from '../targets/open-target.js';
import type { RecordingOptions } from './options.js';
import { buildSettings, loadSettings, sessionSettings } from './settings.js';

const usualBenchmarkSeconds = 2;
/** Starting and warming up a process takes about this long. */
const startSeconds = 0.5;

export function recordTarget(options: RecordingOptions, analysis: RecordingAnalysis): Promise<Run> {
  const { target, sampler = 'auto', frequency = usualFrequency } = options;
  const benchmarkSeconds = options.durationSeconds ?? usualBenchmarkSeconds;
  const collector = recordingCollector(analysis, { benchmarkSeconds, sampler, frequency });
  const load = async () =>
    loadRecordedFile(target) ?? loadWorkloads(await openTarget(target, buildSettings(options)), loadSettings(options));
  const steps = [observationStep(collector, benchmarkSeconds + startSeconds)];
  return measure({ target, load, steps }, sessionSettings(options));
}
