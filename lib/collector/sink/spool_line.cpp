#include "collector/sink/spool_line.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <zlib.h>

#include <array>

#include "base/text.hpp"

namespace hello::sink {
namespace {

std::array<char, 8> checksum_of(const SpoolLine& line) {
  uLong sum = 0;
  for (const std::string_view part : {line.key, line.record}) {
    if (!part.empty()) sum = ::crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  std::array<char, 8> digits{};
  fmt::format_to(digits.data(), FMT_COMPILE("{:08x}"), sum);
  return digits;
}

}  // namespace

std::optional<SpoolLine> SpoolLine::parse(std::string_view line) {
  const std::string_view written = take_until(line, ' ');
  const std::string_view name = take_until(line, ' ');
  const SpoolLine parsed{name, line};
  const auto checksum = checksum_of(parsed);
  if (line.empty() || written != std::string_view(checksum.data(), checksum.size())) return std::nullopt;
  return parsed;
}

void SpoolLine::write_head(std::string& out) const {
  const auto checksum = checksum_of(*this);
  out.assign(checksum.data(), checksum.size()).append(" ").append(key);
}

}  // namespace hello::sink
