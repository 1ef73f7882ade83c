hello_library(ws HOT USES hello_http)
