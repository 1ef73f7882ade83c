hello_library(services HOT USES hello_server hello_ws hello_grpc hello_notif)
