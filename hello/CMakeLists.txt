add_executable(hello main.cpp collector_flags.cpp flags.cpp)
hello_unity(hello)
target_link_libraries(hello PRIVATE hello_service_table)
