#include "http/body.hpp"

namespace hello::http {

std::size_t Body::agreement(std::uint64_t offset, std::string_view bytes) const {
  std::size_t agreed = 0;
  while (agreed < bytes.size()) {
    const std::string_view own = piece(offset + agreed).substr(0, bytes.size() - agreed);
    if (own.empty()) break;
    const std::string_view theirs = bytes.substr(agreed, own.size());
    if (own != theirs)
      return agreed + (std::mismatch(own.begin(), own.end(), theirs.begin()).first - own.begin());
    agreed += own.size();
  }
  return agreed;
}

std::string Body::excerpt(std::uint64_t offset, std::size_t limit) const {
  std::string copy;
  while (copy.size() < limit && offset + copy.size() < size()) {
    copy += piece(offset + copy.size()).substr(0, limit - copy.size());
  }
  return copy;
}

bool Body::operator==(const Body& other) const {
  if (size() != other.size()) return false;
  for (std::uint64_t offset = 0; offset < size();) {
    const std::string_view bytes = other.piece(offset);
    if (agreement(offset, bytes) != bytes.size()) return false;
    offset += bytes.size();
  }
  return true;
}

}  // namespace hello::http
