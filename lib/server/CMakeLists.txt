hello_library(server USES hello_http)
