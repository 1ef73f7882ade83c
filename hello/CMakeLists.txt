add_executable(hello main.cpp collector_flags.cpp flags.cpp)
target_link_libraries(hello PRIVATE hello_server)
