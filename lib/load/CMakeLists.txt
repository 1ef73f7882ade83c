hello_library(load USES hello_http hello_notif hello_stats)
