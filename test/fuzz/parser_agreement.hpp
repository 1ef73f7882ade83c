#pragma once

#include <fmt/format.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "notif/readers.hpp"
#include "notif/xml_handler.hpp"

// Compares each fast parser with the library that has the last word. The fuzzers and the unit tests share it.

namespace hello::notif::testing {

/// Writes down what a parser reports, so that it does not matter how text was cut into pieces.
struct XmlTranscript final : XmlHandler {
  void start_element(std::string_view tag, XmlAttributes attributes) override {
    text.append("\1").append(tag);
    for (const auto& [name, value] : attributes) text.append("\2").append(name).append("\3").append(value);
    text += '\4';
  }
  void characters(std::string_view piece) override { text += piece; }
  void end_element() override { text += '\5'; }

  std::string text;
};

/// All that `read` puts into a notification, or nothing if it refuses.
template <typename Read>
std::optional<std::string> result_of(const Read& read) {
  Notification out;
  MemoryAccount account({});
  try {
    read(out, account);
  } catch (const Refusal&) {
    return std::nullopt;
  }
  const auto shown = [](std::optional<std::uint64_t> number) {
    return number ? std::to_string(*number) : "-";
  };
  return fmt::format("{}|{}|{}|{}|{}|{}|{}", out.event_time, out.event_module, out.event, out.hostname,
                     shown(out.sequence_number), shown(out.subscription_id), out.payload);
}

/// Whether the scanner either leaves `text` to expat, or reports just what expat does.
inline bool scanner_agrees_with_expat(std::string_view text) {
  XmlTranscript scanned;
  if (!scan_ordinary_xml(text, scanned)) return true;
  XmlTranscript parsed;
  std::pmr::monotonic_buffer_resource arena;
  try {
    parse_xml_with_expat(text, parsed, arena);
  } catch (const Refusal&) {
    return false;
  }
  return scanned.text == parsed.text;
}

/// Whether a body has the same verdict and result when expat must read it. A comment at its end means
/// nothing, but makes the scanner give up at the last moment.
inline bool xml_reader_agrees_with_expat(std::string_view text) {
  const auto result = [](std::string_view body) {
    return result_of([&](Notification& out, MemoryAccount& account) {
      std::array<std::byte, 1024> scratch;
      read_xml(body, {.payload = true}, out, scratch, account);
    });
  };
  return !is_ordinary_xml(text) || result(text) == result(std::string(text) + "<!---->");
}

/// Whether a body has the same verdict and result as from nlohmann's parser alone.
inline bool json_reader_agrees_with_nlohmann(std::string_view text, Wanted wanted) {
  static JsonReader reader;
  return result_of([&](auto& out, auto& account) { reader.read(text, wanted, out, account); }) ==
         result_of([&](auto& out, auto& account) { scan_json(text, wanted, out, account); });
}

}  // namespace hello::notif::testing
