cmake_minimum_required(VERSION 3.25)
project(hello VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "HTTP echo server, https-notif collector and validating load generator")

include(CMakeDependentOption)
option(HELLO_BUILD_PROGRAMS "Build and install hello and performance, besides the library" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(HELLO_BUILD_TESTS "Build the tests and the benchmark's floor programs"
                       ${PROJECT_IS_TOP_LEVEL} HELLO_BUILD_PROGRAMS OFF)
option(HELLO_WERROR "Treat compiler warnings as errors" OFF)
option(HELLO_WITH_KAFKA "Build the Kafka sink (librdkafka)" ON)
option(HELLO_WITH_YANG "Build YANG validation (libyang)" ON)
option(HELLO_WITH_LUA "Build wrk scripts (LuaJIT)" ON)
option(HELLO_WITH_PROTOBUF "Build the gRPC workload (libprotobuf)" ON)
set(HELLO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Unity.cmake)
include(cmake/Library.cmake)

if(HELLO_BUILD_TESTS)
  enable_testing()
endif()

add_subdirectory(lib)
if(HELLO_BUILD_PROGRAMS)
  add_subdirectory(hello)
  add_subdirectory(test)
  include(cmake/Help.cmake)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
