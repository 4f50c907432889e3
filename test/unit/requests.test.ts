// What is kept of a request's texts, and how its events are paired.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSql, PathShapes, routeTemplate, withKnownWords } from '../../src/collectors/requests/masking.js';
import { RequestLog } from '../../src/collectors/requests/request-log.js';
import { activityPath } from '../../src/formats/activity-ids.js';
import { Cursor } from '../../src/formats/cursor.js';

test.for([
  ["SELECT * FROM t1 WHERE name = 'O''Hara' AND age > 41.5e3", 'SELECT * FROM t1 WHERE name = ? AND age > ?'],
  [
    'SELECT p."Id2" FROM "P" AS p0 WHERE p.x = $1 AND y = @p0 LIMIT 1',
    'SELECT p."Id2" FROM "P" AS p0 WHERE p.x = $1 AND y = @p0 LIMIT ?',
  ],
  [
    "-- user ann\nSELECT [a 1] /* it's 5 */ FROM t WHERE id IN (1, 2,3) AND b = 0xFF",
    'SELECT [a 1] FROM t WHERE id IN (?) AND b = ?',
  ],
  ["SELECT $tag$ann's$tag$, $$bob$$, N'eve', ARRAY['x', 'y'], a[1]", 'SELECT ?, ARRAY[?], a[?]'],
  ["SELECT E'ann\\'s secret' FROM t", 'SELECT ? FROM t'],
  ['SELECT `a` FROM `t` WHERE b = "ann"', 'SELECT `a` FROM `t` WHERE b = ?'],
  ["UPDATE t SET note = 'cut off in the mid", 'UPDATE t SET note = ?'],
])('%s is masked', ([sql, masked]) => {
  expect(maskSql(sql)).toBe(masked);
});

test('no string survives in SQL, whatever it contains', () => {
  const text = fc
    .array(fc.constantFrom("'", '"', '--', '/*', '*/', '$$', '\n', '[', ']', '`', '\\', ' ', 'secret'))
    .map((parts) => parts.join(''));
  const quoted = (value) => `'${value.replaceAll("'", "''")}'`;
  const property = fc.property(
    text,
    text,
    (a, b) => !maskSql(`SELECT ${quoted(a)} FROM t WHERE b = ${quoted(b)}`).includes('secret'),
  );
  fc.assert(property, { seed: 17, numRuns: 2000 });
});

test.for([
  ['/orders/1/lines/1/', { id: '1', line: '1' }, '/orders/{id}/lines/{line}'],
  ['/api/v2/Orders/ann', { action: 'Get', controller: 'Orders', user: 'ann' }, '/api/v2/Orders/{user}'],
  ['/files/a/b/c.txt', { path: 'a/b/c.txt' }, '/files/{path}'],
  ['/img/cat.png', { name: 'cat', type: 'png' }, '/img/{name}.{type}'],
  ['/list', { page: '/List', size: '20' }, '/list'],
  ['/orders/42', {}, '/orders/{*}'],
  ['/', {}, '/'],
])('%s has its route', ([path, values, route]) => {
  expect(routeTemplate(path, Object.entries(values))).toBe(route);
});

test('a URL keeps only the words that are in the code', () => {
  const shapes = new PathShapes();
  const shape = shapes.shapeOf('https://rates.example:443/v1/users/ann/cards/4111?token=abc');
  expect(withKnownWords(shape, (word) => ['v1', 'users', 'cards'].includes(word))).toBe(
    'https://rates.example/v1/users/{*}/cards/{*}',
  );
  const names = Array.from({ length: 500 }, (_, i) => shapes.shapeOf(`/tags/${'ab'[i % 2].repeat(1 + (i % 37))}`));
  expect(new Set(names).size).toBe(31);
});

const activity = (hex) => new Cursor(Buffer.from(hex.padEnd(32, '0'), 'hex'), 'id');

test.for([
  ['', ''],
  ['1c69', '/1/105'],
  ['152', '/1/5/2'],
  ['1d3412c123', '/1/4660/291'],
])('the activity %s has its path', ([hex, path]) => {
  expect(activityPath(activity(hex))).toBe(path);
});

const text = (...texts) => Buffer.from(texts.map((each) => `${each}\0`).join(''), 'utf16le');
const bridged = (name, fields) => [
  'Microsoft-Diagnostics-DiagnosticSource',
  'Event',
  Buffer.concat([text('', name), Buffer.of(Object.keys(fields).length, 0), text(...Object.entries(fields).flat())]),
];
const events = {
  request: ['Microsoft.AspNetCore.Hosting', 3, text('GET', '/a/7')],
  endpoint: bridged('Microsoft.AspNetCore.Routing.EndpointMatched', { p: '/a/7', v: '[id, 7]' }),
  response: ['Microsoft.AspNetCore.Hosting', 4, text()],
  query: ['Npgsql.Sql', 'CommandStart', text('SELECT 1')],
  rows: ['Npgsql.Sql', 'CommandStop', text()],
  ef: bridged('Microsoft.EntityFrameworkCore.Database.Command.CommandExecuted', { t: 'SELECT 1', d: '20000' }),
};

/** Each step is a time in milliseconds, an activity and an event. They arrive in reverse, as those of several threads may. */
function routeAfter(steps) {
  const log = new RequestLog(() => 'counted');
  for (const [ms, id, name] of steps.toReversed()) {
    const [provider, key, bytes] = events[name];
    const type = typeof key === 'number' ? { provider, id: key, name: '' } : { provider, id: 158, name: key };
    log.accept({ type, timeNs: ms * 1e6, thread: 1, activity: activity(id), payload: new Cursor(bytes, 'event') });
  }
  log.finish();
  return log.routes.get('get /a/{id}');
}

test('a query that both EF Core and its driver report counts once, and an open request does not count', () => {
  const route = routeAfter([
    [0, '11', 'request'],
    [0.1, '11', 'endpoint'],
    [1, '12', 'request'],
    [1.1, '12', 'endpoint'],
    [2, '111', 'query'],
    [4, '11', 'ef'],
    [5, '11', 'rows'],
    [10, '11', 'response'],
  ]);
  expect(route).toMatchObject({ latenciesNs: [10e6], unfinished: 1 });
  expect([...route.calls.values()]).toEqual([{ kind: 'query', text: 'SELECT ?', count: 1, ns: 3e6, overlapping: 0 }]);
});

test('EF Core gives the queries of a driver that reports none', () => {
  const route = routeAfter([
    [0, '12', 'request'],
    [0.1, '12', 'endpoint'],
    [3, '12', 'ef'],
    [6, '12', 'ef'],
    [9, '12', 'response'],
  ]);
  expect(route.calls.get('SELECT ?')).toMatchObject({ count: 2, ns: 4e6, overlapping: 0 });
});
