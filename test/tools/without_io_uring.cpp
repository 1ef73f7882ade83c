// without_io_uring PROGRAM [ARGUMENT...]: runs the program with io_uring forbidden, as a container does.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "forbid_system_call.hpp"

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (forbid_system_call(SYS_io_uring_setup)) execvp(argv[1], argv + 1);
  std::perror("without_io_uring");
  return 1;
}
