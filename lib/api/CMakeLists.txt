# The one library that others link. It is shared, so that they need none of our dependencies' headers.
add_library(hello_api SHARED handlers.cpp http_client.cpp load.cpp server.cpp)
hello_unity(hello_api)
add_library(hello::api ALIAS hello_api)
file(GLOB headers CONFIGURE_DEPENDS include/hello/*.hpp)
target_sources(hello_api PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_compile_features(hello_api PUBLIC cxx_std_17)
target_link_libraries(hello_api PRIVATE hello_service_table hello_generator hello_report)
# Our copies of Asio and the like must not be mistaken for a consumer's own.
target_link_options(hello_api PRIVATE LINKER:--exclude-libs,ALL)
# A release may add members to the public structs, so a program is linked against one of them.
set_target_properties(hello_api PROPERTIES OUTPUT_NAME hello EXPORT_NAME api VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
