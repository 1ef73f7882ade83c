# The man pages, the shells' completion and the manual's lists of flags and warnings are made from --help, so that
# each is described once.
set(from_help ${CMAKE_CURRENT_LIST_DIR}/scripts)
set(programs -DHELLO=$<TARGET_FILE:hello> -DPERFORMANCE=$<TARGET_FILE:performance>
             "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}")
set(HELLO_MAN_FOLDER ${PROJECT_BINARY_DIR}/man)

add_custom_command(OUTPUT ${HELLO_MAN_FOLDER}/hello.1.gz
                   COMMAND ${CMAKE_COMMAND} ${programs} -DVERSION=${PROJECT_VERSION} -DOUT=${HELLO_MAN_FOLDER}
                           -DMAKE_CERTS=${PROJECT_SOURCE_DIR}/certs/make-certs -P ${from_help}/man_pages.cmake
                   DEPENDS hello performance certs/make-certs ${from_help}/man_pages.cmake ${from_help}/help.cmake)
add_custom_command(OUTPUT flags.adoc
                   COMMAND ${CMAKE_COMMAND} ${programs} -DOUT=flags.adoc -P ${from_help}/flag_reference.cmake
                   DEPENDS hello performance ${from_help}/flag_reference.cmake ${from_help}/help.cmake)
add_custom_command(OUTPUT warnings.adoc
                   COMMAND ${CMAKE_COMMAND} ${programs} -DOUT=warnings.adoc -P ${from_help}/warning_reference.cmake
                   DEPENDS performance ${from_help}/warning_reference.cmake ${from_help}/help.cmake)
add_custom_command(OUTPUT completion/bash completion/zsh
                   COMMAND ${CMAKE_COMMAND} ${programs} -DOUT=completion -P ${from_help}/completion.cmake
                   DEPENDS hello performance ${from_help}/completion.cmake ${from_help}/help.cmake
                           cmake/files/completion.bash cmake/files/completion.zsh)
add_custom_target(hello_manual ALL DEPENDS ${HELLO_MAN_FOLDER}/hello.1.gz flags.adoc warnings.adoc completion/bash)
