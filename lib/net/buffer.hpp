#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace hello::net {

/// Blocks in powers of two, reused so that steady traffic allocates nothing. For one thread.
class BufferPool {
 public:
  BufferPool() = default;
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  /// The size of the block that holds `size` bytes.
  static std::size_t block_size(std::size_t size);

  /// `size` is a result of `block_size`.
  char* take(std::size_t size);
  void give(char* block, std::size_t size);

  /// Blocks given back beyond this many bytes are freed at once.
  void keep_at_most(std::size_t bytes) { most_shelved_ = bytes; }

  /// Frees the blocks that nobody has needed since the last call. Returns their size.
  std::size_t trim();

 private:
  struct Shelf {
    std::vector<char*> blocks;
    std::size_t unneeded = 0;  ///< The fewest that it held since the last trim.
  };

  void free_one(std::size_t shelf);

  std::array<Shelf, 48> shelves_;
  std::size_t shelved_bytes_ = 0;
  std::size_t most_shelved_ = std::size_t{16} << 20;
};

/// A queue of bytes, which holds a block only while it holds bytes.
class Buffer {
 public:
  explicit Buffer(BufferPool& pool) : pool_(pool) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { clear(); }

  bool empty() const { return begin_ == end_; }
  std::size_t size() const { return end_ - begin_; }
  std::size_t capacity() const { return limit_ - block_; }
  std::string_view view() const { return {begin_, size()}; }

  /// Room for `size` more bytes, valid until the next call. `commit` says how far it was filled.
  char* prepare(std::size_t size) {
    if (static_cast<std::size_t>(limit_ - end_) < size) make_room(size);
    return end_;
  }
  void commit(char* end) { end_ = end; }

  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(prepare(bytes.size()), bytes.data(), bytes.size());
    end_ += bytes.size();
  }

  /// Drops bytes from the front.
  void consume(std::size_t size) {
    begin_ += size;
    if (empty()) clear();
  }

  void clear() {
    if (block_ != nullptr) pool_.give(block_, capacity());
    block_ = begin_ = end_ = limit_ = nullptr;
  }

  /// Both use the same pool.
  void swap(Buffer& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

 private:
  void make_room(std::size_t more);

  BufferPool& pool_;
  char* block_ = nullptr;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace hello::net
