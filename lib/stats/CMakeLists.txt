hello_library(stats USES hello_base nlohmann_json::nlohmann_json ZLIB::ZLIB)
