# libhello must be able to leave this file out, and gflags with it.
set_source_files_properties(program.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hello_library(cli USES hello_base gflags)
