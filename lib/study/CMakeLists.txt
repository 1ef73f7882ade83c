hello_library(study USES hello_report)
