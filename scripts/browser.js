// Chromium, for the tests and benchmarks of the report's page.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chromium } from 'playwright-core';
import { onPath } from '../dist/host/dotnet.js';

export const findBrowser = () =>
  process.env.CHROME_BIN ?? ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);

/** Debian's package is the only one that can be had without a download of its own, and that takes root. */
export async function installBrowser() {
  if (findBrowser() || process.getuid?.() !== 0 || !onPath('apt-get')) return;
  console.error('Installing Chromium for the tests.');
  const script =
    'apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends chromium';
  await once(spawn('sh', ['-c', script], { stdio: ['ignore', 'ignore', 2] }), 'exit');
}

export const launchBrowser = () =>
  chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu', '--disable-quic'] });
