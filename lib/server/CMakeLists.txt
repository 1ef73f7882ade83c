hello_library(server HOT USES hello_cli hello_http hello_collector hello_services OpenSSL::Crypto PkgConfig::crypt)
