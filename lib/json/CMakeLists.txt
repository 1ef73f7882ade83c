hello_library(json USES hello_base nlohmann_json::nlohmann_json)
