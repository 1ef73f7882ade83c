hello_library(judge USES hello_results)
