#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load::scenario {

/// Where a value stands, which decides how it is escaped.
enum class Place {
  kText,
  kPath,
  kQuery,
  kHeader,
  kCookie,
  kJsonString,
  kJsonValue,
  kXml,
  kForm,
  kMultipart,
  kFileName
};

/// Separates the parts of every multipart body. A value or a file that holds it is refused.
inline constexpr std::string_view kMultipartBoundary = "hello-boundary-7d3c1a9e5b40f286";

std::string escaped(std::string_view value, Place place);

/// Why no escaping keeps `value` mere text in that place. Empty if it can stand there.
std::string_view why_unsafe(std::string_view value, Place place);

/// The same for a value that is not escaped. It may add to a request's syntax, but not break its framing.
std::string_view why_unsafe_as_it_is(std::string_view value, Place place);

/// Where a body of this type begins. With no declared type, its first character decides.
Place place_in_body(std::string_view content_type, std::string_view body);

/// What a variable or a capture holds now.
struct Value : std::string {
  using std::string::operator=;

  std::string_view why_unsafe(Place place) const {
    return is_json && place == Place::kJsonValue ? "" : scenario::why_unsafe(*this, place);
  }

  /// It goes into JSON as it is. Text that merely looks like JSON stays text.
  bool is_json = false;
  bool is_escaped = true;  ///< Otherwise it goes anywhere as it is, as a shell's variable would.
};

/// A user's current values, by slot.
using Values = std::vector<Value>;

/// Text with `${name}` in it. `$${` stands for `${` itself.
class Template {
 public:
  /// Gives a name's position among the values, or throws a UsageError.
  using Resolver = std::function<std::size_t(std::string_view name, Place place)>;

  Template() = default;
  /// `start` is the place where the text begins: a path turns into a query at `?`, and JSON enters and leaves
  /// strings. Throws a UsageError.
  Template(std::string_view text, Place start, const Resolver& resolve);

  /// Text in which `${` means nothing.
  static Template verbatim(std::string_view text) {
    Template result;
    result.append_verbatim(text);
    return result;
  }

  void append_verbatim(std::string_view text) { end_ += text; }
  void append(const Template& other);
  /// The same, but with the text around the values escaped as a value would be.
  Template with_text_escaped(Place place) const;

  bool is_fixed() const { return holes_.empty(); }
  std::vector<std::size_t> slots() const;

  /// The text with the values, each of which must be safe for its place. It is a view of `storage`, or of
  /// this template if that is fixed.
  std::string_view render(const Values& values, std::string& storage) const;

 private:
  struct Hole {
    std::string before;
    std::size_t slot;
    Place place;
    bool is_whole_string = false;  ///< It is all of a JSON string that is no member's name.
  };

  std::vector<Hole> holes_;
  std::string end_;
};

}  // namespace hello::load::scenario
