# shellcheck shell=bash
# Bash completion for tidemark. Commands, options and formats come from --help, so they cannot go out of date.
_tidemark() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^Subcommands:/I,/^$/s/^  \([a-z][a-z]*\) .*/\1/p')
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --format ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ *--format.*{\(.*\)}.*/\1/p' | tr , ' ')
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,10\}\(-h, *\)\{0,1\}\(--[a-z-]*\).*/\2/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tidemark tidemark
