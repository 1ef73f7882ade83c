#pragma once

#include <vector>

namespace hello::http {

/// A first-in, first-out queue in one block, which allocates only when it must grow. Indexing by a mask takes
/// a fraction of the instructions of `boost::circular_buffer`, which shows on pipelined requests.
template <typename Element>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  Element& operator[](std::size_t index) { return slots_[(first_ + index) & mask_]; }
  const Element& operator[](std::size_t index) const { return slots_[(first_ + index) & mask_]; }
  Element& front() { return slots_[first_]; }
  const Element& front() const { return slots_[first_]; }
  Element& back() { return (*this)[size_ - 1]; }

  void push_back(const Element& element) {
    if (size_ > mask_) grow();
    (*this)[size_++] = element;
  }
  void pop_front() {
    first_ = (first_ + 1) & mask_;
    --size_;
  }
  void clear() { size_ = 0; }

 private:
  void grow() {
    std::vector<Element> larger(2 * slots_.size());
    for (std::size_t i = 0; i < size_; ++i) larger[i] = (*this)[i];
    slots_.swap(larger);
    first_ = 0;
    mask_ = slots_.size() - 1;
  }

  std::vector<Element> slots_ = std::vector<Element>(1);  ///< Their number is a power of two.
  std::size_t mask_ = 0;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace hello::http
