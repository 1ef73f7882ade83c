include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# In Debian, "hello" is GNU hello.
set(HELLO_PACKAGE hello-toolkit)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/${HELLO_PACKAGE})
set(files ${CMAKE_CURRENT_LIST_DIR}/files)

# Everything that is installed, without the tests.
add_custom_target(hello_installable)
add_dependencies(hello_installable hello performance hello_api hello_manual)
install(CODE "
  if(NOT EXISTS [[$<TARGET_FILE:hello_api>]] OR NOT EXISTS [[${HELLO_MAN_FOLDER}]])
    message(FATAL_ERROR [[Nothing was installed, since only a part is built. Run ./dev build, or cmake --build, first.]])
  endif()")

# The tarball brings the libraries that a bare system lacks, in this folder. Elsewhere the folder does not exist.
set(HELLO_BUNDLE_FOLDER ${CMAKE_INSTALL_LIBDIR}/${HELLO_PACKAGE})
file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET hello performance APPEND PROPERTY INSTALL_RPATH $ORIGIN/${from_bin}/${HELLO_PACKAGE})
set_property(TARGET hello_api APPEND PROPERTY INSTALL_RPATH $ORIGIN/${HELLO_PACKAGE})
foreach(target hello performance hello_api)
  # Otherwise CMake pads the path with empty entries until it installs, and those mean the current folder.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  # Unlike the newer RUNPATH, an RPATH also serves the libraries that those libraries need.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS hello performance)
install(PROGRAMS certs/make-certs TYPE BIN RENAME hello-make-certs)
install(DIRECTORY ${HELLO_MAN_FOLDER}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.adoc DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
foreach(program hello performance)
  install(FILES ${PROJECT_BINARY_DIR}/completion/bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/completion/zsh RENAME _hello
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/zsh/site-functions)
install(FILES ${files}/hello-collector.service DESTINATION lib/systemd/system)
install(FILES ${files}/hello-collector.sysusers DESTINATION lib/sysusers.d RENAME hello-collector.conf)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hello)
install(TARGETS hello_api EXPORT hello FILE_SET HEADERS)
install(EXPORT hello NAMESPACE hello:: FILE hello-config.cmake DESTINATION ${config_folder})
# Every release keeps what the earlier ones offered.
write_basic_package_version_file(hello-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hello-config-version.cmake DESTINATION ${config_folder})
