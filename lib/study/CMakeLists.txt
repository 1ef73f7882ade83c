hello_library(study USES hello_report nlohmann_json::nlohmann_json OpenSSL::Crypto)
