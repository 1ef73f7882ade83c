# Completion for hello and performance. The flags come from --help, so they are those of the installed version.

# _hello_choices FLAG COMMAND...
# Prints the words that a flag takes, if it takes a fixed few.
_hello_choices() {
  case ${1//-/_} in
    __arrival) echo uniform poisson ;;
    __echo_lag_distribution) echo fixed uniform exponential ;;
    __encoding) echo auto json xml cbor ;;
    __sink) echo discard stdout ;;
    __workload) "${@:2}" --help 2>/dev/null | tr -s ' \n' ' ' | sed -n 's/.* --workload \([^.]*\)\..*/\1/; T; s/,\| or / /gp' ;;
  esac
}

_hello_complete() {
  local command=("$1") word=$2 flag=$3 words
  local subcommands=(study import report merge compare)
  [[ ${1##*/} == performance ]] || subcommands=()
  if ((COMP_CWORD > 1)) && [[ " ${subcommands[*]} " == *" ${COMP_WORDS[1]} "* ]]; then command+=("${COMP_WORDS[1]}"); fi
  # Bash makes three words of --flag=value.
  [[ $word == = ]] && word=
  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

  if [[ $word == -* ]]; then
    words=$("${command[@]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z_0-9]*\).*/\1/p')
  elif ((COMP_CWORD == 1)); then
    words=${subcommands[*]}
  else
    words=$(_hello_choices "$flag" "${command[@]}")
  fi
  # With no match, bash offers file names.
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _hello_complete hello performance
