// Node loads this file before each process of a test run. Starting the C# compiler takes a second, and a run compiles
// about a hundred times, so this asks each compile that jitlens starts to use the run's compiler server.
// The compiler and its other arguments stay the same. A test of the compiler's own process clears JITLENS_TEST_COMPILER.
const childProcess = require('node:child_process');
const { syncBuiltinESMExports } = require('node:module');

const { spawn } = childProcess;

function withServer(file, args) {
  const { JITLENS_TEST_COMPILER: pipe, JITLENS_TEST_DOTNET: host } = process.env;
  if (!pipe || file !== host) return args;
  if (args[0] === 'exec' && args[1].endsWith('csc.dll')) return [...args, `-shared:${pipe}`];
  return args.map((arg) => (arg === '--disable-build-servers' ? `-p:SharedCompilationId=${pipe}` : arg));
}

childProcess.spawn = (file, args, ...rest) => spawn(file, withServer(file, args), ...rest);
syncBuiltinESMExports();
