#include "notif/media_type.hpp"

#include <tuple>

#include "base/text.hpp"
#include "cli/flag_values.hpp"

namespace hello::notif {
namespace {

struct KnownType {
  std::string_view name;
  MediaType type;
};

constexpr std::array<KnownType, 6> kTypes = {{
    {"application/json", {Encoding::kJson, Dialect::kPlain}},
    {"application/xml", {Encoding::kXml, Dialect::kPlain}},
    {"application/cbor", {Encoding::kCbor, Dialect::kPlain}},
    {"application/yang-data+json", {Encoding::kJson, Dialect::kYangData}},
    {"application/yang-data+xml", {Encoding::kXml, Dialect::kYangData}},
    {"application/yang-data+cbor", {Encoding::kCbor, Dialect::kYangData}},
}};

/// Like `take_until`, but trims, and passes over separators inside a quoted string.
std::string_view take_item(std::string_view& text, char separator) {
  bool quoted = false;
  std::size_t end = 0;
  for (; end < text.size() && (quoted || text[end] != separator); ++end) {
    if (text[end] == '"') quoted = !quoted;
    if (quoted && text[end] == '\\') ++end;
  }
  const std::string_view item = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + 1));
  return trim(item);
}

struct Parameter {
  std::string_view name;
  std::string_view value;
};

Parameter take_parameter(std::string_view& parameters) {
  std::string_view value = take_item(parameters, ';');
  const std::string_view name = trim(take_until(value, '='));
  value = trim(value);
  if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
    value = value.substr(1, value.size() - 2);
  }
  return {name, value};
}

/// A weight that cannot be read counts as none: the CBOR draft itself prints `application/xml;0.5`.
double weight_of(std::string_view parameters) {
  while (!parameters.empty()) {
    const Parameter parameter = take_parameter(parameters);
    if (iequals(parameter.name, "q")) return std::clamp(to_double(parameter.value).value_or(1), 0.0, 1.0);
  }
  return 1;
}

/// 0 if `range` does not cover `type`, and more the more exactly it names it.
int specificity(std::string_view range, std::string_view type) {
  if (iequals(range, type)) return 3;
  if (iequals(range, "application/*")) return 2;
  return range == "*/*" || range == "*" ? 1 : 0;
}

struct Preference {
  double weight = 0;
  int specificity = 0;
  int position = 0;

  auto rank() const { return std::tuple(weight, specificity, -position); }
};

}  // namespace

std::string_view name_of(Encoding encoding) {
  constexpr std::array<std::string_view, 3> kNames = {"json", "xml", "cbor"};
  return kNames[static_cast<std::size_t>(encoding)];
}

std::optional<Encoding> encoding_of_file(std::string_view path) {
  for (const Encoding encoding : kEncodings) {
    if (to_lower(path).ends_with("." + std::string(name_of(encoding)))) return encoding;
  }
  return std::nullopt;
}

EncodingSet parse_encodings(std::string_view list) {
  EncodingSet encodings;
  for (const std::string_view name : split(list, ',')) {
    encodings.add(kEncodings[parse_choice(name, {"json", "xml", "cbor"})]);
  }
  if (encodings.empty()) throw UsageError("name at least one of json, xml and cbor");
  return encodings;
}

std::string_view MediaType::name() const {
  return std::ranges::find(kTypes, *this, &KnownType::type)->name;
}

std::string media_type_list(EncodingSet encodings) {
  std::string list;
  for (const KnownType& known : kTypes) {
    if (encodings.has(known.type.encoding)) list.append(list.empty() ? "" : ", ").append(known.name);
  }
  return list;
}

std::optional<ContentType> parse_content_type(std::string_view header) {
  const std::string_view name = trim(take_until(header, ';'));
  const auto* known =
      std::ranges::find_if(kTypes, [&](const KnownType& type) { return iequals(name, type.name); });
  if (known == kTypes.end()) return std::nullopt;

  ContentType content{.type = known->type};
  while (!header.empty()) {
    const Parameter parameter = take_parameter(header);
    if (iequals(parameter.name, "charset")) content.charset = parameter.value;
    if (iequals(parameter.name, "id") && iequals(parameter.value, "name")) content.keys = CborKeys::kNames;
    if (iequals(parameter.name, "id") && iequals(parameter.value, "sid")) content.keys = CborKeys::kSids;
  }
  return content;
}

std::optional<MediaType> negotiate(std::string_view accept) {
  std::array<Preference, kTypes.size()> preferences{};
  int ranges = 0;
  while (!accept.empty()) {
    std::string_view parameters = take_item(accept, ',');
    const std::string_view range = take_item(parameters, ';');
    if (range.empty()) continue;
    const double weight = weight_of(parameters);
    for (std::size_t i = 0; i < kTypes.size(); ++i) {
      const int match = specificity(range, kTypes[i].name);
      if (match > preferences[i].specificity) preferences[i] = {weight, match, ranges};
    }
    ++ranges;
  }
  if (ranges == 0) return MediaType{};

  const auto* best = std::ranges::max_element(preferences, {}, &Preference::rank);
  if (best->weight == 0) return std::nullopt;
  return kTypes[best - preferences.begin()].type;
}

}  // namespace hello::notif
