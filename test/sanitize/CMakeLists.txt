# Compiled in every build, so that it keeps up with the code, but linked only under ThreadSanitizer.
add_library(c11_threads OBJECT c11_threads.cpp)
set_target_properties(c11_threads PROPERTIES CXX_VISIBILITY_PRESET default)
if(HELLO_SANITIZE MATCHES thread)
  foreach(program hello collector_test)
    target_link_libraries(${program} PRIVATE c11_threads)
  endforeach()
endif()
