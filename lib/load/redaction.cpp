#include "load/redaction.hpp"

#include <algorithm>
#include <string_view>

namespace hello::load {

void strike_out(std::string& text, const std::vector<std::string>& secrets) {
  text.resize(std::min<std::size_t>(text.size(), 1000));  // No report shows more.
  std::vector<bool> hidden(text.size());
  for (const std::string_view secret : secrets) {
    const std::size_t run = std::min<std::size_t>(secret.size(), 6);
    for (std::size_t at = 0; run >= 3 && at + run <= text.size(); ++at) {
      if (secret.find(std::string_view(text).substr(at, run)) == std::string_view::npos) continue;
      std::fill_n(hidden.begin() + static_cast<std::ptrdiff_t>(at), run, true);
    }
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) shown += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) shown += "***";
  }
  text = shown;
}

}  // namespace hello::load
