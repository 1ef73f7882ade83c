#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>

#include <csignal>
#include <string>

#include "base/descriptor.hpp"

namespace hello::e2e {

/// Until the result is closed, another process that opens the file waits, as on a slow disk. The kernel ends
/// that wait after 45 s.
inline Descriptor hold_file(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  // The holder of a lease is told of the waiting by a signal, and this one does nothing.
  EXPECT_EQ(::fcntl(file.get(), F_SETSIG, SIGURG), 0);
  EXPECT_EQ(::fcntl(file.get(), F_SETLEASE, F_WRLCK), 0);
  return file;
}

}  // namespace hello::e2e
