hello_library(server HOT USES hello_cli hello_http hello_json OpenSSL::Crypto PkgConfig::crypt)
