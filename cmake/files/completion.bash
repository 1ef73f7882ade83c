# Completion for hello and performance. The build puts in three functions that it makes from --help.

# @FUNCTIONS@

_hello_complete() {
  local command=${1##*/} word=$2 flag=$3 words subcommands
  subcommands=$(_hello_subcommands "$command" | cut -d : -f 1)
  if ((COMP_CWORD > 1)) && [[ $'\n'$subcommands$'\n' == *$'\n'"${COMP_WORDS[1]}"$'\n'* ]]; then
    command+=" ${COMP_WORDS[1]}"
  fi
  # Bash makes three words of --flag=value.
  [[ $word == = ]] && word=
  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}

  if [[ $word == -* ]]; then
    words=$(_hello_flags "$command" | cut -d : -f 1)
  elif ((COMP_CWORD == 1)); then
    words=$subcommands
  elif [[ $flag == --* ]]; then
    flag=${flag#--}
    words=$(_hello_choices "$command" "--${flag//-/_}")
  fi
  # With no match, bash offers file names.
  mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
  # A choice such as file: is only the start of a value.
  if [[ ${COMPREPLY[*]} == *: ]]; then compopt -o nospace; fi
}

complete -o default -F _hello_complete hello performance
