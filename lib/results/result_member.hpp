#pragma once

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// A value in a saved result. Each accessor throws a UsageError that names the member if it is missing, of
/// another type or out of range.
class Member {
 public:
  /// The most entries in an object, and by default in a list.
  static constexpr std::size_t kMostNames = 10'000;

  Member(const nlohmann::json& json, std::string path) : json_(&json), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view problem) const {
    throw UsageError(
        fmt::format("{} {}", path_.empty() ? "the result" : "'" + printable(path_) + "'", problem));
  }

  /// Null if it is absent.
  Member operator[](const std::string& name) const {
    static const nlohmann::json null;
    expect(json_->is_object(), "an object");
    const auto found = json_->find(name);
    return {found == json_->end() ? null : *found, path_.empty() ? name : path_ + "." + name};
  }

  explicit operator bool() const { return !json_->is_null(); }

  std::vector<Member> elements(std::size_t limit = kMostNames) const {
    expect(json_->is_array(), "a list");
    check_size(limit);
    std::vector<Member> members;
    for (const nlohmann::json& each : *json_)
      members.emplace_back(each, fmt::format("{}[{}]", path_, members.size()));
    return members;
  }

  std::vector<std::string> names() const {
    expect(json_->is_object(), "an object");
    check_size(kMostNames);
    std::vector<std::string> keys;
    for (const auto& item : json_->items()) keys.push_back(item.key());
    return keys;
  }

  bool boolean() const {
    expect(json_->is_boolean(), "true or false");
    return json_->get<bool>();
  }

  const std::string& text() const {
    expect(json_->is_string(), "text");
    return json_->get_ref<const std::string&>();
  }

  std::string text_or_empty() const { return *this ? text() : std::string(); }

  double number(double least, double most) const {
    expect(json_->is_number(), "a number");
    const auto value = json_->get<double>();
    if (value < least || value > most) refuse(fmt::format("must be from {} to {}", least, most));
    return value;
  }

  double seconds() const { return number(0, kLongestSeconds); }
  std::optional<double> seconds_if_any() const { return *this ? std::optional(seconds()) : std::nullopt; }
  Duration milliseconds() const { return Duration(std::llround(number(0, kLongestSeconds * 1e3) * 1e6)); }
  double offset() const { return number(-kLongestSeconds, kLongestSeconds); }

  std::uint64_t count(double least = 0, double most = kLargestCount) const {
    const double value = number(least, most);
    expect(value == std::floor(value), "a whole number");
    return json_->get<std::uint64_t>();
  }

  std::uint64_t count_or_zero() const { return *this ? count() : 0; }

  ConfigValue setting() const {
    if (json_->is_boolean()) return boolean();
    if (json_->is_number_float()) return json_->get<double>();
    if (json_->is_number()) return json_->get<std::int64_t>();
    if (!json_->is_array()) return text();
    std::vector<std::string> list;
    for (const Member& element : elements()) list.push_back(element.text());
    return list;
  }

 private:
  void expect(bool condition, std::string_view kind) const {
    if (!condition) refuse(*this ? fmt::format("must be {}", kind) : "is missing");
  }
  void check_size(std::size_t limit) const {
    if (json_->size() > limit) refuse(fmt::format("has more entries than the limit of {}", limit));
  }

  const nlohmann::json* json_;
  std::string path_;
};

}  // namespace hello::stats
