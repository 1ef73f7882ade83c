hello_library(server HOT USES hello_http hello_notif hello_sink OpenSSL::Crypto PkgConfig::crypt PkgConfig::re2)
