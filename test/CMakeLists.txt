# The program is test/performance in the build folder, so its sources cannot have a CMakeLists.txt of their own.
file(GLOB performance_sources CONFIGURE_DEPENDS performance/*.cpp)
add_executable(performance ${performance_sources})
target_link_libraries(performance PRIVATE hello_live hello_load hello_report hello_study)

if(HELLO_BUILD_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(unit)
  add_subdirectory(simulation)
  add_subdirectory(sanitize)
endif()
# The black-box tests need no instrumenting: ./dev points those of the plain build at the sanitized programs.
if(HELLO_BUILD_TESTS AND NOT HELLO_SANITIZE)
  add_subdirectory(e2e)
  add_subdirectory(bench)
  add_subdirectory(tools)
  # The tests build each as a project of its own. This makes them known to the linter.
  add_library(consumer OBJECT consumer/main.cpp release/program/main.cpp)
  target_link_libraries(consumer PRIVATE hello::api)
endif()
if((HELLO_BUILD_TESTS AND NOT HELLO_SANITIZE) OR HELLO_SANITIZE MATCHES fuzzer)
  add_subdirectory(fuzz)
endif()
