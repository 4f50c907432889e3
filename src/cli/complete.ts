// This file writes scripts that complete commands and flags. Anything else is left to the shell, which offers files.
import type { CommandUnknownOpts } from '@commander-js/extra-typings';

export function completionScript(program: CommandUnknownOpts, shell: 'bash' | 'zsh' | 'fish'): string {
  const commands = program.commands.map((command) => ({
    name: command.name(),
    flags: command
      .createHelp()
      .visibleOptions(command)
      .flatMap(({ long }) => long ?? []),
  }));
  const names = commands.map(({ name }) => name).join(' ');
  if (shell === 'fish') {
    const lines = commands.map(
      ({ name, flags }) =>
        `complete -c jitlens -n '__fish_seen_subcommand_from ${name}' ${flags.map((flag) => `-l ${flag.slice(2)}`).join(' ')}`,
    );
    return `complete -c jitlens -n __fish_use_subcommand -f -a '${names}'\n${lines.join('\n')}\n`;
  }
  return `${shell === 'zsh' ? 'autoload -U +X bashcompinit && bashcompinit\n' : ''}_jitlens() {
  local word=\${COMP_WORDS[COMP_CWORD]} choices=
  if [ "$COMP_CWORD" -eq 1 ]; then choices='${names}'
  elif [[ $word == -* ]]; then
    case \${COMP_WORDS[1]} in
${commands.map(({ name, flags }) => `      ${name}) choices='${flags.join(' ')}' ;;`).join('\n')}
    esac
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _jitlens jitlens
`;
}
