hello_library(results USES hello_cli hello_json ZLIB::ZLIB)
