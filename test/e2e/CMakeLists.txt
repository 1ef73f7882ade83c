# Black-box tests of the real programs.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(e2e_test ${sources})
hello_unity(e2e_test)
target_include_directories(e2e_test PRIVATE .)
target_link_libraries(e2e_test PRIVATE hello_cli GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json
                      OpenSSL::SSL ZLIB::ZLIB PkgConfig::nghttp2)
target_compile_definitions(e2e_test PRIVATE HELLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(e2e_test PRIVATE -O0)
add_dependencies(e2e_test hello performance hello_api hello_manual)
gtest_discover_tests(e2e_test TEST_PREFIX e2e. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     TEST_FILTER -OtherBuild.*:Demo.* PROPERTIES TIMEOUT 240)
# These two build, so they get the machine and the build folder to themselves.
foreach(suite OtherBuild Demo)
  add_test(NAME e2e.${suite} COMMAND e2e_test --gtest_filter=${suite}.*)
  set_tests_properties(e2e.${suite} PROPERTIES TIMEOUT 2000 RUN_SERIAL ON SKIP_REGULAR_EXPRESSION " SKIPPED ")
endforeach()
