hello_library(sink USES hello_base $<TARGET_NAME_IF_EXISTS:PkgConfig::rdkafka>)
target_compile_definitions(hello_sink PUBLIC HELLO_WITH_KAFKA=$<BOOL:${HELLO_WITH_KAFKA}>)
