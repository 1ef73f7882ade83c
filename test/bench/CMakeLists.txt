# The least that any server or client can do, as a yardstick, and a sender of UDP-Notif. See ./dev bench.
foreach(name floor_server floor_client floor_echo udp_sender)
  add_executable(${name} ${name}.cpp)
endforeach()
target_link_libraries(floor_echo PRIVATE OpenSSL::SSL)
