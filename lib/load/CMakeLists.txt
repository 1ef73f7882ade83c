hello_library(load HOT USES hello_http hello_notif hello_stats simdjson::simdjson nlohmann_json::nlohmann_json
                            PkgConfig::re2 ${CSV_LIBRARY})
