include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# In Debian, "hello" is GNU hello.
set(HELLO_PACKAGE hello-toolkit)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/${HELLO_PACKAGE})
set(files ${CMAKE_CURRENT_LIST_DIR}/files)

install(TARGETS hello performance)
install(PROGRAMS certs/make-certs TYPE BIN RENAME hello-make-certs)
install(DIRECTORY ${HELLO_MAN_FOLDER}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.adoc DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
foreach(program hello performance)
  install(FILES ${files}/completion.bash DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions
          RENAME ${program})
endforeach()
install(FILES ${files}/hello-collector.service DESTINATION lib/systemd/system)
install(FILES ${files}/hello-collector.sysusers DESTINATION lib/sysusers.d RENAME hello-collector.conf)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hello)
install(TARGETS hello_api EXPORT hello FILE_SET HEADERS)
install(EXPORT hello NAMESPACE hello:: FILE hello-config.cmake DESTINATION ${config_folder})
# Every release keeps what the earlier ones offered.
write_basic_package_version_file(hello-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hello-config-version.cmake DESTINATION ${config_folder})
