// Chromium, for the tests and benchmarks of the report's page.
import { spawnSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { onPath } from '../dist/host/dotnet.js';

export const findBrowser = () =>
  process.env.CHROME_BIN ?? ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);

/** Debian's package is the only one that can be had without a download of its own, and that takes root. */
export function installBrowser() {
  if (findBrowser() || process.getuid?.() !== 0 || !onPath('apt-get')) return;
  console.error('Installing Chromium for the tests.');
  const options = { stdio: ['ignore', 'ignore', 2], env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  for (const args of [['update'], ['install', '--yes', '--no-install-recommends', 'chromium']])
    spawnSync('apt-get', args, options);
}

export const launchBrowser = () =>
  chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu', '--disable-quic'] });
