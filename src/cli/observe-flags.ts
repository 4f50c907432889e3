// The flags of `profile` and `gc`.
import { Command, type OptionValues } from '@commander-js/extra-typings';
import { oneOf, seconds, variables, wholeNumber } from './parse.js';

export function withProfileFiles<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
) {
  return command
    .option('--speedscope <file>', 'write the stacks for speedscope')
    .option('--pprof <file>', 'write them for pprof')
    .option('--folded <file>', 'write them folded, for flame graphs');
}

function observeCommand(name: string, description: string, files: string) {
  const base = new Command(name)
    .description(description)
    .usage('[options] [target] [-- program arguments]')
    .argument('[target]', `a .cs file, a project or its folder, a built .dll, or ${files} (default: this folder)`)
    .option('--json', 'print one JSON document')
    .option('--out <run>', 'save the run, for "jitlens report"');
  return withProfileFiles(base)
    .option('-f, --filter <patterns...>', "which benchmarks: whole names, with * and ?, such as '*Parse*'")
    .option('--program', 'run Main even if there are benchmarks')
    .option(
      '--duration <time>',
      'how long to run each benchmark (default: 2s), or when to interrupt a program',
      seconds,
    )
    .option(
      '--sampler <name>',
      'kernel or eventpipe (default: the kernel where it is allowed)',
      oneOf('kernel', 'eventpipe'),
    )
    .option('--frequency <n>', "the kernel's samples a second (default: 997)", wholeNumber)
    .option('-r, --runtimes <frameworks...>', 'such as net8.0 net10.0 mono')
    .option('--envVars <pairs...>', 'environment variables, each as NAME:VALUE', variables)
    .option('--timeout <time>', 'how long one setup or one call of a benchmark may take (default: 60s)', seconds)
    .option('--allow-unoptimized', 'measure a Debug build')
    .option('--dotnet <path>', 'the dotnet executable to use')
    .option('--monoPath <path>', 'the mono executable to use')
    .option('--packages <folder>', 'the folder that NuGet restores to');
}

export function profileCommand() {
  return observeCommand(
    'profile',
    'Where does the time go: method, line, instruction?',
    'a .nettrace or perf.data file',
  )
    .option('--annotate <method>', 'show this method by line and instruction, in the place of the hottest')
    .addHelpText('after', '\nExample:\n  jitlens profile App.cs --annotate Parse -- input.txt');
}

export function gcCommand() {
  return observeCommand(
    'gc',
    'What does the garbage collector cost, and which code causes it?',
    'a .nettrace file',
  ).addHelpText('after', '\nExample:\n  jitlens gc App.cs --envVars DOTNET_gcServer:1');
}

export type ObserveFlags = ReturnType<ReturnType<typeof profileCommand>['opts']>;
