hello_library(engine HOT USES hello_http hello_results)
