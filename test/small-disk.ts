// Gives a test a disk of its own, which it can fill.
import { spawnSync } from 'node:child_process';
import { main, startProcess, withOwnCompiler } from './cli.js';

const ownMounts = ['--map-root-user', '--mount'];

export const hasSmallDisk = spawnSync('unshare', [...ownMounts, 'true']).status === 0;

/**
 * Runs a script in which the folder `small` is a tmpfs with these mount options. `j` is jitlens, and `leave SIZE`
 * fills the disk until only so much is free.
 */
export function onSmallDisk(mountOptions, script, { cwd, env } = {}) {
  const prelude = `
    j() { "$NODE" "$MAIN" "$@"; }
    leave() { cat /dev/zero >> small/filler 2> /dev/null; truncate -s "-$1" small/filler; }
    mkdir small && mount -t tmpfs -o ${mountOptions} none small || exit 99`;
  // The shared compiler server cannot see the new mount.
  const variables = { ...withOwnCompiler, ...env, NODE: process.execPath, MAIN: main };
  return startProcess('unshare', [...ownMounts, 'sh', '-c', `${prelude}\n${script}`], { cwd, env: variables }).done;
}
