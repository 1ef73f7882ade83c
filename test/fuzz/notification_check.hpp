#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/text.hpp"
#include "notif/decoder.hpp"

namespace hello::notif {

/// Aborts unless checking and converting give one verdict, a refusal is one line, and a record is one line of
/// JSON.
inline void check_body(Encoding encoding, std::string_view body) {
  static Decoder checker;
  static Decoder converter({.wanted = {.payload = true}});
  static Decoder record_reader({.wanted = {.envelope = false}});
  const auto verdict = [](Decoder& decoder, std::string_view text, Encoding as) -> std::string {
    try {
      decoder.decode(text, {{as}}, text.starts_with("\x1f\x8b"));
      return {};
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  };

  const std::string refusal = verdict(converter, body, encoding);
  if (verdict(checker, body, encoding) != refusal) std::abort();
  if (refusal.find_first_of("\r\n") != std::string::npos || !is_utf8(refusal)) std::abort();
  if (!refusal.empty()) return;

  const std::string_view record = converter.record({.peer = "peer"});
  const std::string problem = verdict(record_reader, record, Encoding::kJson);
  // A record nests deeper than its body.
  if (record.find('\n') != std::string_view::npos || !(problem.empty() || problem.starts_with("nesting"))) {
    std::abort();
  }
}

/// Tries the input as a whole body, and between `before` and `after`, which put it inside a good envelope.
inline int fuzz_decoder(Encoding encoding, const std::uint8_t* data, std::size_t size,
                        const std::string& before, const std::string& after) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  check_body(encoding, input);
  check_body(encoding, before + std::string(input) + after);
  return 0;
}

}  // namespace hello::notif
