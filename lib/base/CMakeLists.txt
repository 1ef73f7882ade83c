hello_library(base USES fmt::fmt gflags glog::glog OpenSSL::Crypto Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS HELLO_VERSION="${PROJECT_VERSION}")
