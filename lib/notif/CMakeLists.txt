# A program that validates nothing must be able to leave this file out, and libyang with it.
set_source_files_properties(schema.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# In the folder's one large file, g++ stops inlining the scanner's comparisons, and large XML is a sixth slower.
set_source_files_properties(xml_scanner.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hello_library(notif USES hello_cli simdjson::simdjson hello_json EXPAT::EXPAT PkgConfig::cbor
                         $<TARGET_NAME_IF_EXISTS:PkgConfig::yang>)
target_compile_definitions(hello_notif PUBLIC HELLO_WITH_YANG=$<BOOL:${HELLO_WITH_YANG}>)
