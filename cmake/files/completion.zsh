#compdef hello performance
# Completion for hello and performance. The build puts in three functions that it makes from --help.

# @FUNCTIONS@

local command=${words[1]:t} flag=${words[CURRENT - 1]}
local -a subcommands flags choices expl
subcommands=(${(f)"$(_hello_subcommands $command)"})
if ((CURRENT > 2 && ${${(@)subcommands%%:*}[(Ie)$words[2]]})); then command+=" $words[2]"; fi

if [[ $PREFIX == --*=* ]]; then
  flag=${PREFIX%%=*}
  compset -P 1 '*='
elif [[ $PREFIX == -* ]]; then
  flags=(${(f)"$(_hello_flags $command)"})
  _describe flag flags
  return
elif ((CURRENT == 2)) && _describe command subcommands; then
  return
fi

if [[ $flag == --* ]]; then choices=(${(f)"$(_hello_choices $command --${${flag#--}//-/_})"}); fi
# A choice such as file: is only the start of a value.
if (($#choices > 0)) && ! compset -P 'file:'; then
  _wanted values expl value compadd -- ${choices:#*:} || _wanted values expl value compadd -S '' -- ${(M)choices:#*:}
else
  _files
fi
