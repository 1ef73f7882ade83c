set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS HELLO_VERSION="${PROJECT_VERSION}")
hello_library(base USES Boost::headers fmt::fmt glog::glog OpenSSL::Crypto Threads::Threads PkgConfig::re2 simdjson::simdjson
              ZLIB::ZLIB)
