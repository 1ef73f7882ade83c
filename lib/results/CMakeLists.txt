hello_library(results USES hello_cli hello_judge nlohmann_json::nlohmann_json ZLIB::ZLIB)
