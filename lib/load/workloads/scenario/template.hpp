#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load::scenario {

/// Where a value stands, which decides how it is escaped.
enum class Place { kText, kPath, kQuery, kHeader, kCookie, kJsonString, kJsonValue, kXml, kForm };

/// Why no escaping keeps `value` mere text in that place. Empty if it can stand there.
std::string_view why_unsafe(std::string_view value, Place place);

/// Text with `${name}` in it. `$${` stands for `${` itself.
class Template {
 public:
  /// Gives a name's position among the values, or throws a UsageError.
  using Resolver = std::function<std::size_t(std::string_view name, Place place)>;

  Template() = default;
  /// `start` is the place where the text begins: a path turns into a query at `?`, and JSON enters and leaves
  /// strings. Throws a UsageError.
  Template(std::string_view text, Place start, const Resolver& resolve);

  bool is_fixed() const { return holes_.empty(); }
  /// Replaces the content of `out`. Every value must be safe for its place.
  void render(const std::vector<std::string>& values, std::string& out) const;

 private:
  struct Hole {
    std::string before;
    std::size_t slot;
    Place place;
  };

  std::vector<Hole> holes_;
  std::string end_;
};

}  // namespace hello::load::scenario
