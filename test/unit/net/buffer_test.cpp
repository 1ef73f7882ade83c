#include "net/buffer.hpp"

#include <gtest/gtest.h>

namespace hello::net {
namespace {

TEST(Buffer, KeepsItsBytesAsItGrowsAndHoldsNoBlockWhenEmpty) {
  BufferPool pool;
  Buffer buffer(pool);
  std::string expected;
  for (int i = 0; i < 50'000; ++i) {
    buffer.append(std::to_string(i));
    expected += std::to_string(i);
    if (i % 7000 == 0) {
      buffer.consume(1);
      expected.erase(0, 1);
    }
  }
  EXPECT_EQ(buffer.view(), expected);
  buffer.consume(expected.size());
  EXPECT_EQ(buffer.capacity(), 0U);
}

TEST(BufferPool, ReusesABlockUntilNobodyHasNeededIt) {
  BufferPool pool;
  char* block = pool.take(4096);
  pool.give(block, 4096);
  EXPECT_EQ(pool.take(4096), block);
  pool.give(block, 4096);
  EXPECT_EQ(pool.trim(), 0U);
  EXPECT_EQ(pool.trim(), 4096U);
}

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
TEST(BufferPool, AddressSanitizerSeesTheUseOfAPooledBlock) {
  BufferPool pool;
  Buffer buffer(pool);
  buffer.append("x");
  const volatile char* stale = buffer.view().data();
  buffer.clear();
  EXPECT_DEATH(std::putchar(*stale), "use-after-poison");
}
#endif

}  // namespace
}  // namespace hello::net
