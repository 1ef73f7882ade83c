# hello_library(NAME USES ...) makes the target hello_NAME from every source file under the calling folder.
function(hello_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(hello_${name} STATIC ${sources})
  target_include_directories(hello_${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(hello_${name} PUBLIC ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY HELLO_LIBRARIES hello_${name})
endfunction()
