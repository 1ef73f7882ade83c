set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS HELLO_VERSION="${PROJECT_VERSION}")
# libhello has its own build of this file, so the linker must be able to leave this one out.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hello_library(base USES fmt::fmt gflags glog::glog OpenSSL::Crypto Threads::Threads)
