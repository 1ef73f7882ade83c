# The least that any server or client can do, as a yardstick. See ./dev bench.
foreach(name floor_server floor_client)
  add_executable(${name} ${name}.cpp)
endforeach()
