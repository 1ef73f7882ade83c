hello_library(grpc HOT USES hello_http)
