// Everything that is typed into a flag: a value is read or refused, and nothing else happens.

#include <cstdlib>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "base/units.hpp"
#include "engine/pace/schedule.hpp"
#include "engine/server_meter.hpp"
#include "http/url.hpp"
#include "judge/thresholds.hpp"
#include "server/faults.hpp"
#include "workloads/http/response_check.hpp"

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hello;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::function<void()> readers[] = {
      [&] { require(parse_duration(text).count() >= 0); },
      [&] { require(parse_size(text) <= 9'000'000'000'000'000); },
      [&] { parse_bits(text); },
      [&] { parse_count(text); },
      [&] { require(parse_fraction(text) <= 1); },
      [&] { parse_rfc3339(text); },
      [&] { from_base64(text); },
      [&] {
        std::string storage;
        require(to_utf8(text, text.substr(0, text.find(' ')), storage).size() <= 3 * text.size());
      },
      [&] { require(http::is_field_value(printable(text))); },
      [&] {
        const http::Url url = http::parse_url(text);
        require(http::is_field_value(url.text()) && url.text().find(' ') == std::string::npos);
      },
      [&] { load::StatusSet(text).contains(200); },
      [&] { require(load::RateProfile(load::parse_stages(text)).time_of(1) >= 0); },
      [&] { load::parse_process_metrics(text); },
      [&] { server::parse_faults(text); },
      [&] { stats::parse_thresholds(text); },
  };
  for (const auto& read : readers) {
    try {
      read();
    } catch (const UsageError& error) {
      require(http::is_field_value(error.what()));
    }
  }
  return 0;
}
