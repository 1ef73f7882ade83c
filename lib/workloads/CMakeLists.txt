if(NOT HELLO_WITH_LUA)
  file(GLOB script_sources journey/*.cpp lua/*.cpp script/*.cpp)
  list(FILTER script_sources EXCLUDE REGEX script_flags)
  set_source_files_properties(${script_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
hello_library(workloads HOT USES hello_engine  hello_ws hello_grpc hello_notif simdjson::simdjson
                                 hello_json PkgConfig::re2 PkgConfig::gumbo ZLIB::ZLIB ${CSV_LIBRARY}
                                 $<TARGET_NAME_IF_EXISTS:PkgConfig::luajit> $<TARGET_NAME_IF_EXISTS:PkgConfig::protobuf>)
target_compile_definitions(hello_workloads PUBLIC HELLO_WITH_LUA=$<BOOL:${HELLO_WITH_LUA}>
                                                  HELLO_WITH_PROTOBUF=$<BOOL:${HELLO_WITH_PROTOBUF}>)
