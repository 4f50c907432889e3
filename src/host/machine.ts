import { availableParallelism, cpus, release, type } from 'node:os';
import type { Session } from '../model/run.js';

export function describeMachine(): Session['machine'] {
  return {
    os: `${type()} ${release()}`,
    architecture: process.arch,
    cpu: cpus()[0]?.model.trim() ?? 'unknown CPU',
    cores: availableParallelism(),
  };
}
