hello_library(results USES hello_cli hello_judge hello_json ZLIB::ZLIB)
