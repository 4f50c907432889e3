// No child may outlive jitlens, even after SIGKILL, when no handler of ours runs. So a small shell holds a pipe
// from us, and kills the process groups that we last told it about when the pipe closes.
// Windows needs none: Node keeps its children in a job object that dies with it.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

const script = `
trap '' INT TERM HUP
while read -r line; do groups=$line; done
for group in $groups; do kill -9 "-$group"; done`;

const groups = new Set<number>();
let pipe: Socket | undefined;

export function watchGroup(group: number): () => void {
  groups.add(group);
  tell();
  return () => {
    groups.delete(group);
    tell();
  };
}

function tell(): void {
  if (!pipe) {
    const shell = spawn('/bin/sh', ['-c', script, 'jitlens-watchdog'], {
      cwd: '/',
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    shell.unref();
    pipe = (shell.stdin as Socket).unref().on('error', () => {
      pipe = undefined;
    });
  }
  pipe.write(`${[...groups].join(' ')}\n`);
}
