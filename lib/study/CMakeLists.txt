hello_library(study USES hello_report Boost::headers hello_json OpenSSL::Crypto)
