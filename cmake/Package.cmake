# What ./dev package makes of the install rules: a .deb and a tarball.
set(CPACK_PACKAGE_NAME ${HELLO_PACKAGE})
set(CPACK_PACKAGE_CONTACT "The hello project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "hello echoes with a lag, misbehaves on request, and collects YANG
notifications. performance loads an HTTP server, and counts only the responses
that it has checked. libhello offers a client and the server to C++ tests.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME ${HELLO_PACKAGE}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/scripts/finish_package.cmake)
set(CPACK_HELLO_BUNDLE_FOLDER ${HELLO_BUNDLE_FOLDER})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# hello-make-certs runs openssl, and a study's shaped link runs ip and tc.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openssl, iproute2")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, bash-completion")
# Both install /usr/bin/hello.
set(CPACK_DEBIAN_PACKAGE_CONFLICTS "hello, hello-traditional")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
