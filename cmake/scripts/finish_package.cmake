# CPack runs this on the installed files, just before it packs them.
cmake_policy(VERSION 3.25)
set(root ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
cmake_path(NORMAL_PATH root)

if(CPACK_GENERATOR STREQUAL DEB)
  # Under /usr, this is where Debian's zsh looks.
  file(RENAME ${root}/share/zsh/site-functions ${root}/share/zsh/vendor-completions)
  return()
endif()

# A tarball gets every library but those of C and C++ themselves, which any system with apt has, and which must
# match its loader.
set(runtime "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
execute_process(COMMAND ldd ${root}/bin/hello ${root}/bin/performance OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
if(listing MATCHES "[^\t]+ => not found")
  message(FATAL_ERROR "The tarball would lack a library: ${CMAKE_MATCH_0}")
endif()
string(REGEX MATCHALL "=> /[^\n]+ \\(0x" libraries "${listing}")
list(TRANSFORM libraries REPLACE "^=> (.*) \\(0x$" "\\1")
list(REMOVE_DUPLICATES libraries)
file(MAKE_DIRECTORY ${root}/${CPACK_HELLO_BUNDLE_FOLDER})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  if(NOT name MATCHES "${runtime}")
    file(COPY_FILE ${library} ${root}/${CPACK_HELLO_BUNDLE_FOLDER}/${name})
    list(APPEND patterns */${name})
  endif()
endforeach()

# The licences of those that a Debian package brought. Each line that dpkg-query prints starts with a package.
execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX REPLACE ":[^\n]*\n" ";" packages "${owners}")
set(licences ${root}/share/doc/${CPACK_PACKAGE_NAME}/licences)
file(MAKE_DIRECTORY ${licences})
foreach(package IN LISTS packages)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${licences}/${package})
  endif()
endforeach()
