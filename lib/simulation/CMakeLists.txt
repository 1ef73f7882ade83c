hello_library(simulation USES hello_net)
