#pragma once

#include <boost/circular_buffer.hpp>

namespace hello::http {

/// Appends to a ring, which grows instead of overwriting its oldest element.
template <typename Element>
Element& push_growing(boost::circular_buffer<Element>& ring, const Element& element) {
  if (ring.full()) [[unlikely]] {
    ring.set_capacity(std::max<std::size_t>(1, 2 * ring.capacity()));
  }
  ring.push_back(element);
  return ring.back();
}

}  // namespace hello::http
