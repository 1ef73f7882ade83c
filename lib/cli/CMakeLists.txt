# libhello has its own build of this file, so the linker must be able to leave this one out.
set_source_files_properties(command_line.cpp program.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hello_library(cli USES hello_base gflags)
