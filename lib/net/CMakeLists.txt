hello_library(net USES hello_base Boost::headers OpenSSL::SSL)
