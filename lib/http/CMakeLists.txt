# Beast 1.81 asserts wrongly on an empty chunked body that is split inside its last bytes.
set_source_files_properties(h1/parser.cpp PROPERTIES COMPILE_DEFINITIONS BOOST_DISABLE_ASSERTS)
hello_library(http HOT USES hello_net Boost::url PkgConfig::nghttp2 ZLIB::ZLIB PkgConfig::brotli PkgConfig::zstd
              simdjson::simdjson)
