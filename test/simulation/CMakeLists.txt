# Runs the load generator against a modelled server on a driven clock, and checks every figure that it reports.
file(GLOB sources CONFIGURE_DEPENDS *.cpp users/*.cpp)
add_executable(simulation_test ${sources})
hello_unity(simulation_test)
target_link_libraries(simulation_test PRIVATE hello_generator hello_simulation PkgConfig::nghttp2 GTest::gmock GTest::gtest_main)
target_compile_options(simulation_test PRIVATE -O1)
gtest_discover_tests(simulation_test TEST_PREFIX simulation. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 300)
