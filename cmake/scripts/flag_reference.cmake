# Writes the manual's flag reference to OUT.
include(${CMAKE_CURRENT_LIST_DIR}/help.cmake)

set(page [[// Made from --help by ./dev format.
= Flags
:toc:

`--a-b` is the same as `--a_b`, and `--noa` turns a switch off. The last value counts, unless the flag is repeatable.
Durations are like `500ms`, `30s` or `2m`, and a bare number is seconds, or milliseconds for a lag. A timeout from 100 up needs its unit, and no flag takes an empty value.
Sizes are like `2000`, `16KiB` or `1MB`, and link rates like `10mbit`. A spelling with two readings, such as `16k` or `1Mb`, is refused.
]])

foreach(command IN LISTS COMMANDS)
  read_help("${command}")
  string(APPEND page "\n== ${command}\n")
  set(shared "")
  foreach(paragraph IN LISTS paragraphs)
    if(NOT paragraph MATCHES "^([^\n]+):\n(--.*)")
      continue()
    endif()
    set(title ${CMAKE_MATCH_1})
    string(REPLACE "\n" ";" flags "${CMAKE_MATCH_2}")
    set(rows "")
    foreach(flag IN LISTS flags)
      string(REPLACE "\t" ";" parts "${flag}")
      list(POP_FRONT parts label description)
      if(flag IN_LIST described)
        string(REGEX REPLACE ",.*" "" label ${label})
        list(APPEND shared "`${label}`")
      else()
        list(APPEND described "${flag}")
        string(APPEND rows "|`${label}` |++${description}++\n")
      endif()
    endforeach()
    if(rows)
      string(APPEND page "\n.${title}\n[cols=\"2,5\"]\n|===\n${rows}|===\n")
    endif()
  endforeach()
  if(shared)
    list(JOIN shared ", " shared)
    string(APPEND page "\nAs above: ${shared}.\n")
  endif()
endforeach()
write_text(${OUT} "${page}")
