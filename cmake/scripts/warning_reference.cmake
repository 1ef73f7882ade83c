# Writes the manual's page of warnings and diagnoses to OUT.
include(${CMAKE_CURRENT_LIST_DIR}/help.cmake)

set(page [[// Made from --help by ./dev format.
= Warnings and diagnoses

A _warning_ says why the figures may mislead. Its `effect` in the JSON says whether it also fails the run.
A _diagnosis_ says xref:causes.adoc[what the data shows] of why a limit was missed. `performance report --help` lists both.
]])

read_help("performance report")
foreach(paragraph IN LISTS paragraphs)
  if(paragraph MATCHES "^([^\n]+):(\n[a-z_]+\t.*)")
    set(title ${CMAKE_MATCH_1})
    string(REGEX REPLACE "\n([a-z_]+)\t([^\n]+)" "|`\\1` |++\\2++\n" rows "${CMAKE_MATCH_2}")
    string(APPEND page "\n== ${title}\n\n[cols=\"2,5\"]\n|===\n${rows}|===\n")
  endif()
endforeach()
write_text(${OUT} "${page}")
