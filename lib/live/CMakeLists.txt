hello_library(live USES hello_http hello_report)
