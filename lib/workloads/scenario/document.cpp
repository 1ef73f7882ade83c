#include "workloads/scenario/document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "cli/flag_values.hpp"

namespace hello::load::scenario {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kMostMembers = 1000;

std::string path_segment(const std::string& name) {
  return "/" + printable(name, 60);
}

std::string located(std::string_view path, std::string_view problem, std::size_t line) {
  return fmt::format("{}: {} (line {} of the scenario)", path.empty() ? "top level" : path, problem, line);
}

/// Walks a document without building it. It refuses repeated members and whatever passes a limit, and can
/// find a value's line, which the parsed document does not keep.
class Inspector final : public nlohmann::json_sax<Json> {
 public:
  explicit Inspector(std::string_view text) : text_(text), input_(std::string(text)) {}

  void check() { Json::sax_parse(input_, this, Json::input_format_t::json, true, true); }

  std::size_t line_of(const std::string& path) {
    sought_ = path;
    check();
    return line();
  }

  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.name = name;
    if (!level.names.insert(name).second) fail("this member is given twice; keep one");
    if (level.names.size() > kMostMembers) fail("past the limit of 1,000 members in an object");
    return !has_arrived();
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    std::string_view message = error.what();
    take_until(message, ' ');
    if (message.starts_with("parse error at ")) message.remove_prefix(15);
    // The parser quotes what it read last, which may be a password.
    message = message.substr(0, message.find("; last read"));
    throw UsageError(printable(message) + "; check the commas, brackets and straight double quotes there");
  }

 private:
  struct Level {
    std::set<std::string> names;
    std::string name;
    std::size_t finished = 0;
  };

  std::string path() const {
    std::string path;
    for (const Level& level : levels_)
      path += path_segment(level.names.empty() ? std::to_string(level.finished) : level.name);
    return path;
  }
  bool has_arrived() const { return sought_ && *sought_ == path(); }

  /// Of the last character read, which after a number is the one that ends it.
  std::size_t line() {
    const auto read = static_cast<std::size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    return static_cast<std::size_t>(std::ranges::count(text_.substr(0, read - 1), '\n')) + 1;
  }

  bool count() {
    if (has_arrived()) return false;
    if (!levels_.empty()) ++levels_.back().finished;
    return true;
  }
  bool enter() {
    if (has_arrived()) return false;
    if (levels_.size() == kDeepestNesting) fail("past the limit of 64 levels of nesting");
    levels_.emplace_back();
    return true;
  }
  bool leave() {
    levels_.pop_back();
    return count();
  }
  [[noreturn]] void fail(std::string_view problem) {
    throw UsageError(located(printable(path()), problem, line()));
  }

  std::string_view text_;
  std::istringstream input_;
  std::optional<std::string> sought_;
  std::vector<Level> levels_;
};

}  // namespace

Node Node::parse(std::string_view text) {
  // The parser would take it for the end of the file.
  if (text.find('\0') != std::string_view::npos)
    throw UsageError("it holds a zero byte; save it as UTF-8 text");
  Inspector(text).check();
  Node root;
  root.source_ = std::make_shared<const std::string>(text);
  root.value_ = std::make_shared<const Json>(Json::parse(text, nullptr, true, true));
  return root;
}

Node Node::child(const Json& value, const std::string& name) const {
  Node node;
  node.value_ = std::shared_ptr<const Json>(value_, &value);
  node.source_ = source_;
  node.name_ = name;
  node.path_ = path_ + path_segment(name);
  return node;
}

const Json& Node::object() const {
  if (!value_->is_object()) fail("write an object here, in { }");
  return *value_;
}

JsonValue::Type Node::type() const {
  using enum JsonValue::Type;
  if (value_->is_structured()) return value_->is_array() ? kArray : kObject;
  return value_->is_string()    ? kString
         : value_->is_number()  ? kNumber
         : value_->is_boolean() ? kBoolean
                                : kNull;
}

std::vector<Node> Node::members() const {
  std::vector<Node> nodes;
  for (const auto& member : object().items()) nodes.push_back(child(member.value(), member.key()));
  return nodes;
}

std::vector<Node> Node::elements(std::size_t limit) const {
  if (!is_array() || value_->empty()) fail("write an array here, in [ ], with at least one element");
  if (value_->size() > limit) fail(fmt::format("past the limit of {} elements", limit));
  std::vector<Node> nodes;
  for (const Json& element : *value_) nodes.push_back(child(element, std::to_string(nodes.size())));
  return nodes;
}

void Node::allow_only(const std::vector<std::string_view>& names) const {
  for (const Node& member : members()) {
    if (std::ranges::find(names, member.name()) == names.end())
      member.fail("unknown member; " + suggest(member.name(), names));
  }
}

std::optional<Node> Node::find(const std::string& name) const {
  const auto member = object().find(name);
  if (member == value_->end()) return std::nullopt;
  return child(*member, name);
}

Node Node::require(const std::string& name, std::string_view example) const {
  if (auto member = find(name)) return *member;
  fail(fmt::format(R"("{0}" is missing; add it, like "{0}": {1})", name, example));
}

std::optional<Node> Node::at_most_one_of(const std::vector<std::string_view>& names) const {
  std::optional<Node> found;
  for (const std::string_view name : names) {
    const std::optional<Node> member = find(std::string(name));
    if (member && found) fail(fmt::format(R"(give "{}" or "{}", not both)", found->name(), name));
    if (member) found = member;
  }
  return found;
}

Node Node::exactly_one_of(const std::vector<std::string_view>& names) const {
  if (auto member = at_most_one_of(names)) return *member;
  fail(fmt::format("give exactly one of {}", fmt::join(names, ", ")));
}

std::string Node::text() const {
  if (value_->is_structured() || value_->is_null()) fail("write a string or a number here");
  return value_->is_string() ? value_->get<std::string>() : json();
}

std::int64_t Node::integer(std::int64_t least, std::int64_t most) const {
  const std::optional<double> number = value_->is_structured() ? std::nullopt : to_double(trim(text()));
  if (!number || *number < static_cast<double>(least) || *number > static_cast<double>(most) ||
      *number != std::floor(*number)) {
    fail(fmt::format("write a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(*number);
}

long double Node::number() const {
  if (value_->is_number()) return value_->get<long double>();
  const std::optional<double> quoted = value_->is_string() ? to_double(trim(text())) : std::nullopt;
  if (!quoted) fail("write a number here");
  return *quoted;
}

bool Node::boolean() const {
  if (!value_->is_boolean()) fail("write true or false here, without quotes");
  return value_->get<bool>();
}

std::size_t Node::choice(const std::vector<std::string_view>& words) const {
  return blame([&] { return parse_choice(text(), words); });
}

std::string Node::json() const {
  return value_->dump();
}

void Node::fail(std::string_view problem) const {
  throw Error(located(path_, problem, Inspector(*source_).line_of(path_)));
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string_view match = closest_match(word, names);
  if (!match.empty()) return fmt::format("did you mean \"{}\"?", match);
  return names.empty() ? "there are none" : printable(fmt::format("choose from {}", fmt::join(names, ", ")));
}

}  // namespace hello::load::scenario
