hello_library(study USES hello_report hello_json OpenSSL::Crypto)
