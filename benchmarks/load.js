// A load generator for services on loopback. It speaks just enough HTTP/1.1, so that it takes little of the machine.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';

/** A response ends with its last chunk, or when it has the length that it announced. */
function isWhole(text) {
  const bodyAt = text.indexOf('\r\n\r\n') + 4;
  const length = /^content-length: (\d+)/im.exec(text.slice(0, bodyAt))?.[1];
  if (bodyAt < 4) return false;
  if (length !== undefined) return text.length >= bodyAt + Number(length);
  return text.startsWith('HTTP/1.1 204') || text.endsWith('0\r\n\r\n');
}

/** Returns the milliseconds in a response's Server-Timing header, or NaN if it has none. */
function serverTimeOf(text) {
  return Number(/^server-timing: \w+;dur=([\d.]+)/im.exec(text)?.[1]);
}

async function keepAsking(port, { request, pauseMs = 0 }, log, state) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1');
  let received = '';
  let answer = () => {};
  socket.on('data', (text) => {
    received += text;
    if (isWhole(received)) answer(true);
  });
  socket.on('error', () => {}).on('close', () => answer(false));
  await once(socket, 'connect');
  while (!state.stopped && !socket.destroyed) {
    const { method = 'GET', path, body } = request(state.sent++);
    const content = typeof body === 'object' ? JSON.stringify(body) : (body ?? '');
    const type = content && 'Content-Type: application/json\r\n';
    const start = performance.now();
    received = '';
    socket.write(
      `${method} ${path} HTTP/1.1\r\nHost: localhost\r\n${type}Content-Length: ${Buffer.byteLength(content)}\r\n\r\n${content}`,
    );
    const isAnswered = await new Promise((resolve) => {
      answer = resolve;
    });
    const ms = performance.now() - start;
    if (isAnswered) log.push({ start, ms, serverMs: serverTimeOf(received), ok: received.startsWith('HTTP/1.1 2') });
    if (pauseMs > 0) await setTimeout(pauseMs);
  }
  socket.destroy();
}

/**
 * Each target is `{ route, request, connections, pauseMs }`. A connection sends its next request once the last has been
 * answered. `between` gives a route's requests that began and ended between two values of `performance.now()`.
 */
export function startLoad(port, targets) {
  const state = { stopped: false, sent: 0 };
  const logs = new Map(targets.map(({ route }) => [route, []]));
  const running = targets.flatMap((target) =>
    Array.from({ length: target.connections ?? 1 }, () => keepAsking(port, target, logs.get(target.route), state)),
  );
  return {
    between: (route, from, to) => logs.get(route).filter(({ start, ms }) => start >= from && start + ms <= to),
    async stop() {
      state.stopped = true;
      await Promise.all(running);
    },
  };
}
