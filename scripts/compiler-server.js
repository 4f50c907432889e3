// One Roslyn compiler server for a whole test run, like the one that `dotnet build` keeps.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { findInstallations, findSdk } from '../dist/host/dotnet.js';
import { root } from './setup.js';

/** Returns the environment in which tests use the server, and the function that stops it. */
export async function startCompilerServer() {
  const { installation, version } = (await findSdk(await findInstallations(), root)).value;
  const server = join(installation.root, 'sdk', version, 'Roslyn', 'bincore', 'VBCSCompiler.dll');
  const pipe = `jitlens-test-${process.pid}`;
  // Optimizing the compiler's precompiled code would cost more than it saves, and would disturb the timed tests.
  const env = { ...process.env, DOTNET_TC_CallCounting: '0', DOTNET_gcServer: '0', DOTNET_EnableDiagnostics: '0' };
  const run = (...args) => spawn(installation.host, [server, `-pipename:${pipe}`, ...args], { env, stdio: 'ignore' });
  run().unref();
  const preload = `--require ${JSON.stringify(join(root, 'scripts', 'use-compiler-server.cjs'))}`;
  return {
    env: {
      JITLENS_TEST_COMPILER: pipe,
      JITLENS_TEST_DOTNET: installation.host,
      NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} ${preload}`,
    },
    stop: () => once(run('-shutdown'), 'exit'),
  };
}
