# Most of a compiler's time goes into headers, so the source files of each folder are compiled as one file.
# Their file-local names must therefore differ. The linter still reads each file alone, which finds a missing include.
#
# CMake's own UNITY_BUILD writes absolute paths, so ccache could not share the objects between checkouts.
option(HELLO_UNITY "Compile the source files of each folder together, which makes a whole build much quicker" ON)

# Call this after giving any of the target's files a property of its own: such a file is compiled alone.
function(hello_unity target)
  if(NOT HELLO_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(kept "")
  set(units "")
  foreach(source IN LISTS sources)
    get_source_file_property(has_definitions ${source} COMPILE_DEFINITIONS)
    get_source_file_property(is_left_out ${source} HEADER_FILE_ONLY)
    get_source_file_property(is_apart ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(has_definitions OR is_left_out OR is_apart)
      list(APPEND kept ${source})
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    list(APPEND units ${unit})
    string(APPEND includes_of_${unit} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${unit}.cpp CONTENT "${includes_of_${unit}}")
    list(APPEND kept ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cpp)
  endforeach()
  set_target_properties(${target} PROPERTIES SOURCES "${kept}")
  # g++ takes an included source file for a header, in which members of file-local types would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()
