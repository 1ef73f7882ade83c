hello_library(generator USES hello_workloads hello_judge)
