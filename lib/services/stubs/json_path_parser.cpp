// Turns the text of a JSONPath into its steps.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <compare>
#include <optional>

#include "base/errors.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "services/stubs/java_regex.hpp"
#include "services/stubs/json_path.hpp"

namespace hello::server::stubs {
namespace {

using Nodes = JsonPath::Nodes;
using Select = decltype(JsonPath::Step::select);
using FilterCondition = std::function<bool(const json::Value& node, Subject& root)>;
/// One side of a comparison: null if it is missing. `made` can hold a value that is not in the document.
using Operand = std::function<const json::Value*(const json::Value& node, Subject& root, json::Value& made)>;

/// Also bounds how deeply the parser recurses.
constexpr std::size_t kLongestExpression = 1000;

void select_all(const json::Value& node, Subject&, Nodes& selected) {
  for (const json::Value& item : node.items) selected.push_back(&item);
}

Select select_names(std::vector<std::string> names) {
  return [wanted = std::move(names)](const json::Value& node, Subject&, Nodes& selected) {
    for (const std::string& name : wanted) {
      if (const json::Value* member = node.find(name)) selected.push_back(member);
    }
  };
}

/// Items from `first` up to, but not including, `second`. A negative position counts from the end.
using Slice = std::pair<std::int64_t, std::int64_t>;

Select select_slices(std::vector<Slice> slices) {
  return [wanted = std::move(slices)](const json::Value& node, Subject&, Nodes& selected) {
    const std::int64_t size = node.is_array() ? std::ssize(node.items) : 0;
    const auto place = [&](std::int64_t at) {
      return std::clamp<std::int64_t>(at < 0 ? at + size : at, 0, size);
    };
    for (const auto& [from, to] : wanted) {
      for (std::int64_t at = place(from); at < place(to); ++at)
        selected.push_back(&node.items[static_cast<std::size_t>(at)]);
    }
  };
}

/// As in WireMock, a filter tests each item of an array, and an object as a whole.
Select select_where(FilterCondition condition) {
  return [holds = std::move(condition)](const json::Value& node, Subject& root, Nodes& selected) {
    if (node.is_object() && holds(node, root)) selected.push_back(&node);
    if (!node.is_array()) return;
    for (const json::Value& item : node.items) {
      if (holds(item, root)) selected.push_back(&item);
    }
  };
}

/// A number equals a string that spells it, as in WireMock.
std::partial_ordering compare(const json::Value* a, const json::Value* b, Allowance& allowance) {
  constexpr auto kUnordered = std::partial_ordering::unordered;
  if (a == nullptr || b == nullptr) return kUnordered;
  if (a->is_array() && b->is_array()) {
    const auto is_same = [&](const json::Value& one, const json::Value& other) {
      allowance.spend_on(one);
      allowance.spend_on(other);
      return std::is_eq(compare(&one, &other, allowance));
    };
    return std::ranges::equal(a->items, b->items, is_same) ? std::partial_ordering::equivalent : kUnordered;
  }
  if (a->is_structured() || b->is_structured()) return kUnordered;
  if (!a->is_number() && !b->is_number()) return a->type == b->type ? a->text <=> b->text : kUnordered;
  if (json::is_same_number(*a, *b)) return std::partial_ordering::equivalent;
  const auto first = to_double(a->text);
  const auto second = to_double(b->text);
  return a->type == b->type && first && second && *first != *second ? *first <=> *second : kUnordered;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  JsonPath whole_path() {
    JsonPath path = steps();
    if (!rest_.empty()) fail();
    return path;
  }

 private:
  [[noreturn]] void fail() const {
    throw UsageError(rest_.empty() ? "the JSONPath ends too early"
                                   : fmt::format("the JSONPath is malformed or not supported at '{}'",
                                                 printable(rest_, 30)));
  }

  bool take(std::string_view token) {
    const bool is_next = rest_.starts_with(token);
    if (is_next) rest_.remove_prefix(token.size());
    return is_next;
  }
  bool take_after_blanks(std::string_view token) {
    rest_ = trim(rest_);
    return take(token);
  }
  void expect(std::string_view token) {
    if (!take_after_blanks(token)) fail();
  }

  std::string_view word(std::string_view ends) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(ends));
    if (text.empty()) fail();
    rest_.remove_prefix(text.size());
    return text;
  }

  /// The text up to `quote`. A regular expression keeps its backslashes.
  std::string quoted_until(char quote) {
    std::string text;
    for (; !take({&quote, 1}); rest_.remove_prefix(1)) {
      if (take("\\") && quote == '/') text += '\\';
      if (rest_.empty()) fail();
      text += rest_.front();
    }
    return text;
  }

  std::optional<std::string> string() {
    if (take_after_blanks("'")) return quoted_until('\'');
    return take("\"") ? std::optional(quoted_until('"')) : std::nullopt;
  }

  std::optional<std::int64_t> integer() {
    rest_ = trim(rest_);
    std::int32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  JsonPath steps() {
    JsonPath path;
    while (rest_.starts_with('.') || rest_.starts_with('[')) {
      if (path.is_definite && (take(".length()") || take(".size()"))) {
        path.ends_in_length = true;
        break;
      }
      const bool descends = take("..");
      if (!descends) take(".");
      Select select = take("[") ? bracket(path) : dotted(path);
      path.steps.push_back({std::move(select), descends});
      if (descends) path.is_definite = false;
    }
    return path;
  }

  Select dotted(JsonPath& path) {
    if (!take("*")) return select_names({std::string(word(".[]() =!<>&|"))});
    path.is_definite = false;
    return select_all;
  }

  Select bracket(JsonPath& path) {
    bool is_one = false;
    Select select = take_after_blanks("*") ? select_all : take("?") ? select_where(single()) : list(is_one);
    expect("]");
    if (!is_one) path.is_definite = false;
    return select;
  }

  /// Names in quotes, or else positions and slices.
  Select list(bool& is_one) {
    std::vector<std::string> names;
    std::vector<Slice> slices;
    is_one = true;
    do {
      if (auto name = string()) {
        names.push_back(std::move(*name));
      } else if (const auto from = integer(); take_after_blanks(":")) {
        slices.emplace_back(from.value_or(0), integer().value_or(INT32_MAX));
        is_one = false;
      } else {
        if (!from) fail();
        slices.emplace_back(*from, *from == -1 ? INT32_MAX : *from + 1);
      }
    } while (take_after_blanks(","));
    if (!names.empty() && !slices.empty()) fail();
    if (names.size() + slices.size() > 1) is_one = false;
    return names.empty() ? select_slices(std::move(slices)) : select_names(std::move(names));
  }

  FilterCondition any_of() {
    FilterCondition left = all_of();
    if (!take_after_blanks("||")) return left;
    return [a = std::move(left), b = any_of()](const json::Value& node, Subject& root) {
      return a(node, root) || b(node, root);
    };
  }

  FilterCondition all_of() {
    FilterCondition left = single();
    if (!take_after_blanks("&&")) return left;
    return [a = std::move(left), b = all_of()](const json::Value& node, Subject& root) {
      return a(node, root) && b(node, root);
    };
  }

  FilterCondition single() {
    if (take_after_blanks("!"))
      return [inner = single()](const json::Value& node, Subject& root) { return !inner(node, root); };
    if (!take("(")) return comparison();
    FilterCondition inner = any_of();
    expect(")");
    return inner;
  }

  FilterCondition comparison() {
    using Test = bool (*)(std::partial_ordering);
    static constexpr std::pair<std::string_view, Test> kOperators[] = {
        {"==", [](std::partial_ordering order) { return std::is_eq(order); }},
        {"!=", [](std::partial_ordering order) { return std::is_neq(order); }},
        {"<=", [](std::partial_ordering order) { return std::is_lteq(order); }},
        {">=", [](std::partial_ordering order) { return std::is_gteq(order); }},
        {"<", [](std::partial_ordering order) { return std::is_lt(order); }},
        {">", [](std::partial_ordering order) { return std::is_gt(order); }},
    };
    Operand left = operand();
    for (const auto& [token, test] : kOperators) {
      if (!take_after_blanks(token)) continue;
      return [a = std::move(left), b = operand(), holds = test](const json::Value& node, Subject& root) {
        json::Value made[2];
        return holds(compare(a(node, root, made[0]), b(node, root, made[1]), root.allowance));
      };
    }
    // With no pattern either, the value only has to be there.
    return [a = std::move(left), regex = pattern()](const json::Value& node, Subject& root) {
      json::Value made;
      const json::Value* value = a(node, root, made);
      return value != nullptr && (!regex || (!value->is_structured() && regex->matches(value->text)));
    };
  }

  std::optional<Regex> pattern() {
    if (!take("=~")) return std::nullopt;
    expect("/");
    const std::string text = quoted_until('/');
    return java_regex((take("i") ? "(?i)" : "") + text);
  }

  Operand operand() {
    const bool is_from_root = take_after_blanks("$");
    if (!is_from_root && !take("@"))
      return [value = literal()](const json::Value&, Subject&, json::Value&) { return &value; };
    JsonPath parsed = steps();
    if (!parsed.is_definite) throw UsageError("a path inside a JSONPath's filter must lead to one value");
    return
        [is_from_root, path = std::move(parsed)](const json::Value& node, Subject& root, json::Value& made) {
          const Nodes found = path.select(is_from_root ? *root.json() : node, root, made);
          if (!found.empty()) root.allowance.spend_on(*found.front());
          return found.empty() ? nullptr : found.front();
        };
  }

  json::Value literal() {
    if (take_after_blanks("[")) {
      json::Value list = json::array();
      if (take_after_blanks("]")) return list;
      do list.items.push_back(literal());
      while (take_after_blanks(","));
      expect("]");
      return list;
    }
    if (auto text = string()) return json::string(*text);
    const std::string_view from = rest_;
    const std::string text(word(" ,)]=!<>&|"));
    if (text == "null") return {};
    if (text == "true" || text == "false") return json::boolean(text == "true");
    if (to_double(text)) return {.type = json::Value::Type::kNumber, .text = text};
    rest_ = from;
    fail();
  }

  std::string_view rest_;
};

}  // namespace

JsonPath JsonPath::parse(std::string_view text) {
  text = trim(text);
  if (text.size() > kLongestExpression)
    throw UsageError("the JSONPath is longer than the limit of 1,000 characters");
  const std::string rest = text.starts_with('$') ? std::string(text.substr(1)) : "." + std::string(text);
  return Parser(rest).whole_path();
}

}  // namespace hello::server::stubs
