import { join } from 'node:path';
import type { Platform } from './platform.js';

export function windows(architecture: string): Platform {
  const { ProgramFiles, USERNAME } = process.env;
  return {
    architecture,
    executable: (name) => `${name}.exe`,
    hasProcessGroups: false,
    pidNamespace: undefined,
    lockAddress: `\\\\.\\pipe\\jitlens-${USERNAME}.lock`,
    dotnetFolders: ProgramFiles ? [join(ProgramFiles, 'dotnet')] : [],
    dotnetInConda: 'dotnet',
    sdkInstaller: {
      script: 'dotnet-install.ps1',
      shell: 'powershell',
      shellArguments: ['-ExecutionPolicy', 'Bypass', '-File'],
    },
    seesThreads: false,
    hasJitdump: false,
    perfEventOpen: undefined,
    canTraceInstructions: false,
    systemCounters: ['pageFaults', 'cycles'],
    stoppedThreads: async () => [],
  };
}
