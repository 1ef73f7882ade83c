# hello_library(NAME [HOT] USES ...) makes the target hello_NAME from every source file under the calling folder.
# HOT code is on every request's path, and is optimised across files when it is linked.
function(hello_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(hello_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  hello_unity(hello_${name})
  target_include_directories(hello_${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(hello_${name} PUBLIC ${arg_USES})
  if(arg_HOT AND HELLO_LTO)
    set_target_properties(hello_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    # At the default limit on growth, the linker stops inlining before it has reached small string comparisons.
    target_compile_options(hello_${name} PRIVATE -O3 -fno-plt --param=inline-unit-growth=120)
    target_link_options(hello_${name} INTERFACE -flto=auto)
  endif()
  set_property(GLOBAL APPEND PROPERTY HELLO_LIBRARIES hello_${name})
endfunction()
