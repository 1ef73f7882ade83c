#pragma once

#include <cstddef>
#include <iterator>

namespace hello::json {

/// An iterator over text for nlohmann's SAX parser, which does not say how far it has read. The position is
/// kept in a variable of the caller's, where the handler can see it.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return **position; }
  Cursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const Cursor& other) const { return *position == *other.position; }

  const char** position;
};

}  // namespace hello::json
