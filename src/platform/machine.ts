import { availableParallelism, cpus, release, type } from 'node:os';
import type { Session } from '../model/run.js';
import { platform } from './current.js';

export function describeMachine(): Session['machine'] {
  return {
    os: `${type()} ${release()}`,
    architecture: platform.architecture,
    cpu: cpus()[0]?.model.trim() ?? 'unknown CPU',
    cores: availableParallelism(),
  };
}
