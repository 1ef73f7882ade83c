hello_library(collector HOT USES hello_server hello_notif $<TARGET_NAME_IF_EXISTS:PkgConfig::rdkafka>)
target_compile_definitions(hello_collector PUBLIC HELLO_WITH_KAFKA=$<BOOL:${HELLO_WITH_KAFKA}>)
