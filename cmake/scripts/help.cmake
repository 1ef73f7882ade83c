# Reading --help, for the scripts beside this one. HELLO and PERFORMANCE are the programs' paths, and EMULATOR
# runs them if they are for another processor.
cmake_policy(VERSION 3.25)

set(COMMANDS hello performance "performance try" "performance study" "performance import" "performance report"
             "performance merge" "performance compare")

# CMake's lists give these characters a meaning, so others stand in for them until write_text.
string(ASCII 1 SEMICOLON)
string(ASCII 2 OPEN_BRACKET)
string(ASCII 3 CLOSE_BRACKET)
string(ASCII 4 BACKSLASH)

# Sets `paragraphs` to the parts of a command's --help. Each flag or code is one line: its label, a tab, its description.
function(read_help command)
  separate_arguments(words UNIX_COMMAND "${command}")
  list(POP_FRONT words program)
  string(TOUPPER ${program} program)
  set(start ${EMULATOR} ${${program}})
  if(program STREQUAL HELLO-MAKE-CERTS)
    set(start ${MAKE_CERTS})
  endif()
  execute_process(COMMAND ${start} ${words} --help OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE ";" ${SEMICOLON} text "${text}")
  string(REPLACE "[" ${OPEN_BRACKET} text "${text}")
  string(REPLACE "]" ${CLOSE_BRACKET} text "${text}")
  string(REPLACE "\\" ${BACKSLASH} text "${text}")
  string(REPEAT " " 30 description_indent)
  string(REPLACE "\n${description_indent}" " " text "${text}")
  string(REGEX REPLACE "\n  (--[a-z_0-9]+(, -[A-Za-z])?) +" "\n\\1\t" text "${text}")
  string(REGEX REPLACE "\n  ([a-z_]+)  +" "\n\\1\t" text "${text}")
  string(REPLACE "\n\n" ";" text "${text}")
  set(paragraphs "${text}" PARENT_SCOPE)
endfunction()

function(write_text path text)
  string(REPLACE ${SEMICOLON} ";" text "${text}")
  string(REPLACE ${OPEN_BRACKET} "[" text "${text}")
  string(REPLACE ${CLOSE_BRACKET} "]" text "${text}")
  string(REPLACE ${BACKSLASH} "\\" text "${text}")
  file(WRITE ${path} "${text}")
endfunction()
