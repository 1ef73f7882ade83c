#include "collector/sink/sink.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::sink {

// Declares a function that a file in this folder defines, so that the file needs no header.
#define SINK(describe)          \
  [] {                          \
    extern SinkType describe(); \
    return describe();          \
  }

constexpr SinkType (*kSinkTypes[])() = {
    SINK(discard_sink),
    SINK(stdout_sink),
    SINK(file_sink),
    SINK(kafka_sink),
};

namespace {

[[noreturn]] void refuse(std::string_view text) {
  throw UsageError(fmt::format("\"{}\" is not {}", printable(text), sink_syntaxes()));
}

/// The type that the part of `text` before any colon names.
SinkType type_of(std::string_view text) {
  for (const auto describe : kSinkTypes) {
    if (const SinkType type = describe(); iequals(type.name, text.substr(0, text.find(':')))) return type;
  }
  refuse(text);
}

}  // namespace

std::string sink_syntaxes() {
  std::string phrase;
  for (std::size_t i = 0; i < std::size(kSinkTypes); ++i) {
    const SinkType type = kSinkTypes[i]();
    if (i > 0) phrase += i + 1 == std::size(kSinkTypes) ? " or " : ", ";
    phrase += type.name;
    if (!type.target_syntax.empty()) phrase.append(":").append(type.target_syntax);
  }
  return phrase;
}

Settings parse_sink(std::string_view text) {
  const SinkType type = type_of(text);
  std::string_view target = text;
  take_until(target, ':');
  if (type.check_target != nullptr) type.check_target(target);
  if (type.target_syntax.empty() ? text.size() != type.name.size() : target.empty()) refuse(text);
  return {.type = std::string(type.name), .target = std::string(target)};
}

std::unique_ptr<Sink> open_sink(const Settings& settings) {
  return type_of(settings.type).open(settings);
}

}  // namespace hello::sink
