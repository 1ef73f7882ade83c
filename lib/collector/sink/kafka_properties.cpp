#include "collector/sink/kafka_properties.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>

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

/// As librdkafka reads an integer, for which `00` and `0s` are zero too.
bool is_zero(const std::string& value) {
  char* end = nullptr;
  return std::strtol(value.c_str(), &end, 0) == 0 && end != value.c_str();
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
  if ((name == "message.timeout.ms" || name == "delivery.timeout.ms") && is_zero(value)) rule = "be above 0";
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

std::string KafkaProperties::login_warning(int library_version) const {
  constexpr int kFirstWithMendedScram = 0x02060100;
  std::string_view mechanism;
  for (const Property& property : properties_) {
    if (property.name == "sasl.mechanism" || property.name == "sasl.mechanisms") mechanism = property.value;
  }
  if (library_version >= kFirstWithMendedScram || !iequals(mechanism.substr(0, 5), "SCRAM")) return {};
  return fmt::format(
      "librdkafka {}.{}.{} cannot log in to Kafka 4 by SCRAM, and the broker then blames the password. Use "
      "librdkafka 2.6.1 or later, or sasl.mechanism=PLAIN over sasl_ssl, or a client certificate.",
      library_version >> 24, (library_version >> 16) & 0xff, (library_version >> 8) & 0xff);
}

void check_number(const Property& property, const std::string& understood) {
  const std::optional<double> taken = to_double(understood);
  if (!taken || understood == property.value) return;
  char* end = nullptr;
  const double meant = std::strtod(property.value.c_str(), &end);
  if (end == property.value.c_str()) return;  // A word that stands for a number, as in acks=all.
  std::string_view rest = end;
  rest = trim(take_until(rest, '#'));
  const bool has_no_other_unit = rest.empty() || (rest == "ms" && property.name.ends_with(".ms"));
  // librdkafka prints a fraction with six digits.
  if (has_no_other_unit && std::abs(meant - *taken) <= 1e-5 * std::abs(meant)) return;
  throw UsageError(fmt::format("{}: {} would be read as {}; write a plain number{}", property.origin,
                               property.name, understood,
                               property.name.ends_with(".ms") ? " of milliseconds" : ", with no unit"));
}

}  // namespace hello::sink
