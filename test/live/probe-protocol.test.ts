import { expect, test } from 'vitest';
import { requireCapability } from '../../dist/model/errors.js';
import { findRuntime } from '../../dist/runtimes/find.js';
import { commandCodes } from '../../dist/runtimes/probe-client/commands.js';
import { withProbe } from '../../dist/runtimes/probe-client/process.js';
import { plainLaunch } from '../../dist/runtimes/runtime.js';
import { findToolchain } from '../../dist/targets/open-target.js';

test.each([
  [[999], 'unknown command'],
  [[commandCodes.litter], 'too few fields'],
  [[commandCodes.litter, 0, 0], 'too many fields'],
  [[commandCodes.describe, 1000], 'longer than its request'],
])('the probe refuses the request %j', async (fields, reason) => {
  const toolchain = await findToolchain(process.cwd(), {});
  const runtime = requireCapability(await findRuntime(`net${toolchain.sdk.major}.0`, toolchain));
  const command = (await runtime.launcher())(plainLaunch);
  await expect(
    withProbe(command, { timeoutMs: 60_000 }, (probe) => probe.ask('testing', fields)),
  ).rejects.toMatchObject({
    code: 'internal-error',
    message: expect.stringContaining(reason),
  });
});
