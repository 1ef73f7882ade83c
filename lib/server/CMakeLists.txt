hello_library(server HOT USES hello_cli hello_http nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::crypt)
