# Writes the completion for bash and for zsh into the folder OUT. Each is its file in cmake/files, with three
# functions put in that print what --help says:
#
#   _hello_subcommands PROGRAM    NAME:DESCRIPTION on each line
#   _hello_flags COMMAND          --FLAG:DESCRIPTION on each line
#   _hello_choices COMMAND FLAG   the words that the flag takes, one on each line, if they are a fixed few
include(${CMAKE_CURRENT_LIST_DIR}/help.cmake)

# Appends to the variable `function` a branch of a case statement, which prints the lines that follow `pattern`.
function(add_branch function pattern)
  if(ARGN)
    list(TRANSFORM ARGN REPLACE "'" "'${BACKSLASH}''")
    list(JOIN ARGN "\n" lines)
    set(${function} "${${function}}    ${pattern}) printf '%s\\n' '${lines}' ;;\n" PARENT_SCOPE)
  endif()
endfunction()

# Sets `choices` from a description that lists them, at its start or after a colon: "a, b or c".
function(read_choices description)
  set(choices "")
  set(default "")
  if(description MATCHES "Default: ([a-z_0-9]+)\\.$")
    set(default ${CMAKE_MATCH_1})
  endif()
  string(REGEX REPLACE "Default: .*" "" description "${description}")
  # Of file:PATH, only file: can be offered.
  string(REGEX REPLACE "${OPEN_BRACKET}[^ ]*${CLOSE_BRACKET}" "" description "${description}")
  string(REGEX REPLACE "([a-z]:)[A-Z/]+" "\\1" description "${description}")
  set(word "[a-z_]+:?")
  if(NOT default MATCHES "^[0-9]" AND description MATCHES "(^|: )((${word}, )*${word},? or ${word})")
    string(REGEX REPLACE ",? or |, " ";" choices "${CMAKE_MATCH_2}")
    list(APPEND choices ${default})
    list(REMOVE_DUPLICATES choices)
    if(description MATCHES "^KIND:")
      list(TRANSFORM choices APPEND ":")
    endif()
  endif()
  set(choices ${choices} PARENT_SCOPE)
endfunction()

foreach(command IN LISTS COMMANDS)
  read_help("${command}")
  list(GET paragraphs 0 usage)
  string(REGEX MATCHALL "${command} [a-z]+ [^\n]*  [^\n]+" subcommands "${usage}")
  list(TRANSFORM subcommands REPLACE "^${command} ([a-z]+) .*  " "\\1:")
  add_branch(_hello_subcommands "'${command}'" ${subcommands})

  string(REGEX MATCHALL "\n--[^\n;]+" flags "${paragraphs}")
  set(lines "")
  foreach(flag IN LISTS flags)
    string(REGEX MATCH "--([a-z_0-9]+)[^\t]*\t(.*)" flag "${flag}")
    set(name ${CMAKE_MATCH_1})
    set(description "${CMAKE_MATCH_2}")
    string(REGEX REPLACE "([^.])\\.( .*)?$" "\\1" first_sentence "${description}")
    list(APPEND lines "--${name}:${first_sentence}")
    if(description MATCHES "Default: true\\.$")
      list(APPEND lines "--no${name}:Turn --${name} off")
    endif()
    read_choices("${description}")
    add_branch(_hello_choices "'${command} --${name}'" ${choices})
  endforeach()
  add_branch(_hello_flags "'${command}'" ${lines})
endforeach()

set(functions "")
foreach(function _hello_subcommands _hello_flags _hello_choices)
  string(APPEND functions "${function}() {\n  case \"$*\" in\n${${function}}  esac\n}\n")
endforeach()
foreach(shell bash zsh)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/../files/completion.${shell} script)
  string(REPLACE "# @FUNCTIONS@\n" "${functions}" script "${script}")
  write_text(${OUT}/${shell} "${script}")
endforeach()
