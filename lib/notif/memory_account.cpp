#include "notif/memory_account.hpp"

#include <array>

namespace hello::notif {

std::size_t count_marks(std::string_view text, std::string_view marks) {
  std::array<unsigned char, 256> is_mark{};
  for (const unsigned char mark : marks) is_mark[mark] = 1;
  std::size_t count = 0;
  for (const unsigned char c : text) count += is_mark[c];
  return count;
}

}  // namespace hello::notif
