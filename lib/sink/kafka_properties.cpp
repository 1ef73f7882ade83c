#include "sink/kafka_properties.hpp"

#include <fmt/format.h>

#include <array>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::sink {
namespace {

using Property = KafkaProperties::Property;

bool is_secret(std::string_view name) {
  constexpr std::array<std::string_view, 5> kMarks = {"password", "secret", "key.pem", "jaas", "oauthbearer"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return name.find(mark) != name.npos; });
}

bool is_property_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") == name.npos;
}

void check_guarantee(const Property& property) {
  std::string_view name = property.name;
  if (name.starts_with("topic.")) name.remove_prefix(6);
  const std::string value = to_lower(property.value);
  const bool is_on = value == "true" || value == "t" || value == "1";
  std::string_view rule;
  if ((name == "acks" || name == "request.required.acks") && value != "all" && value != "-1") rule = "be all";
  if (name == "enable.idempotence" && !is_on) rule = "be true";
  if (name == "delivery.report.only.error" && is_on) rule = "be false";
  if ((name == "message.timeout.ms" || name == "delivery.timeout.ms") && value == "0") rule = "be above 0";
  if (name == "transactional.id") rule = "not be set";
  if (!rule.empty()) {
    throw UsageError(fmt::format("{}: {} must {}, so that every notification is either stored or refused",
                                 property.origin, name, rule));
  }
}

}  // namespace

KafkaProperties::KafkaProperties(const std::string& path) {
  if (path.empty()) return;
  const std::string text = read_text_file(path, kMiB);
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_until(rest, '\n'));
    if (line.empty() || line[0] == '#' || line[0] == '!') continue;
    const std::string origin = fmt::format("{}, line {}", path, number);
    const std::size_t separator = line.find_first_of("=:");
    const std::string name = to_lower(trim(line.substr(0, separator)));
    if (separator == std::string_view::npos || !is_property_name(name)) {
      throw UsageError(origin + ": expected name=value");
    }
    properties_.push_back({name, std::string(trim(line.substr(separator + 1))), origin});
    check_guarantee(properties_.back());
  }
}

std::string KafkaProperties::redact(std::string_view message) const {
  constexpr std::string_view kBlank = "[redacted]";
  std::string text(message);
  for (const Property& property : properties_) {
    if (property.value.empty() || !is_secret(property.name)) continue;
    for (std::size_t at = 0; (at = text.find(property.value, at)) != std::string::npos; at += kBlank.size()) {
      text.replace(at, property.value.size(), kBlank);
    }
  }
  return printable(text, 400);
}

}  // namespace hello::sink
