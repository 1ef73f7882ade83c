find_package(rapidcheck REQUIRED)

# One program per folder, which tests the folder of the same name in lib/.
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(name IN LISTS entries)
  if(TARGET hello_${name})
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(${name}_test ${sources})
    hello_unity(${name}_test)
    target_link_libraries(${name}_test PRIVATE hello_${name} hello_simulation GTest::gmock GTest::gtest_main rapidcheck)
    target_compile_definitions(${name}_test PRIVATE HELLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Test code runs once: compiling it quickly matters more.
    target_compile_options(${name}_test PRIVATE -O0)
    gtest_discover_tests(${name}_test TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         PROPERTIES TIMEOUT 120 ENVIRONMENT RC_PARAMS=seed=1)
  endif()
endforeach()
# These follow a figure or a protocol through the folders above their own.
target_link_libraries(generator_test PRIVATE hello_live hello_report)
target_link_libraries(http_test PRIVATE hello_ws hello_grpc)

# The manual's example, as a user builds it: C++17, with the public headers alone.
add_executable(library_example ${PROJECT_SOURCE_DIR}/docs/examples/library/users_test.cpp)
target_link_libraries(library_example PRIVATE hello::api GTest::gtest_main)
set_target_properties(library_example PROPERTIES CXX_STANDARD 17)
add_test(NAME unit.LibraryExample COMMAND library_example)
