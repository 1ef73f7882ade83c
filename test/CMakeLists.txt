# The program is test/performance in the build folder, so its sources cannot have a CMakeLists.txt of their own.
file(GLOB performance_sources CONFIGURE_DEPENDS performance/*.cpp)
add_executable(performance ${performance_sources})
target_link_libraries(performance PRIVATE hello_load hello_report hello_study)

if(HELLO_BUILD_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(unit)
  add_subdirectory(e2e)
endif()
if(HELLO_BUILD_TESTS OR HELLO_SANITIZE MATCHES fuzzer)
  add_subdirectory(fuzz)
endif()
