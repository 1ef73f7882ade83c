hello_library(net HOT USES hello_base Boost::headers OpenSSL::SSL PkgConfig::uring)
