hello_library(import USES hello_workloads)
