hello_library(server USES hello_http hello_notif hello_sink PkgConfig::crypt)
