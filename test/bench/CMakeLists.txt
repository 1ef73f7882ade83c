# The least that any server or client can do, as a yardstick, and a sender of UDP-Notif. See ./dev bench.
foreach(name floor_server floor_client udp_sender)
  add_executable(${name} ${name}.cpp)
endforeach()
