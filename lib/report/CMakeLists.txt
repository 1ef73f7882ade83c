hello_library(report USES hello_judge)
