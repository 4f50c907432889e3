import { expect, test } from 'vitest';
import { waitAdvice, waiterText } from '../../src/analysis/explain/wait-words.js';

const limiter = 'Microsoft.AspNetCore.RateLimiting.RateLimitingMiddleware';

test.for([
  ['await', 'Npgsql.NpgsqlDataSource.OpenConnectionAsync(CancellationToken)', 'connection pool'],
  ['await', `${limiter}.CombinedWaitAsync(HttpContext)`, "rate limiter's queue"],
  ['await', `${limiter}.InvokeInternal(HttpContext)`, 'Make the awaited operation faster'],
  ['other', 'System.Diagnostics.Process.WaitForExit()', 'the other program'],
  ['task', 'Npgsql.NpgsqlConnection.Open()', 'use await'],
])('a wait (%s) in %s gets fitting advice', ([kind, method, words]) => {
  expect(waitAdvice(kind, { beneath: [method] })).toContain(words);
});

test("a wait without a line names the library's method, and not the lock's", () => {
  const stack = [
    { name: 'GET /books', kind: 'overhead' },
    { name: 'Serilog.Sinks.File.FileSink.Emit(LogEvent)', kind: 'framework' },
    { name: 'System.Threading.Monitor.Enter(object)', kind: 'framework' },
    { name: '[waiting for a lock]', kind: 'overhead' },
  ];
  expect(waiterText({ stack })).toBe('in FileSink.Emit');
});
