#include "base/files.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "base/descriptor.hpp"

namespace hello {
namespace {

TEST(Files, WritingWaitsForAFullPipeThatDoesNotBlock) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const Descriptor reading(ends[0]);
  auto drained = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::size_t total = 0;
    char block[4096];
    for (ssize_t size = 0; (size = read(reading.get(), block, sizeof block)) > 0;) total += size;
    return total;
  });
  {
    const Descriptor writing(ends[1]);
    fcntl(writing.get(), F_SETFL, O_NONBLOCK);
    EXPECT_EQ(write_all(writing.get(), std::string(kMiB, 'x')), 0);
  }
  EXPECT_EQ(drained.get(), kMiB);
}

}  // namespace
}  // namespace hello
