#include "load/workloads/scenario/document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kMostMembers = 1000;

/// Finds what the parser would let pass or choke on, before anything is built.
class Inspector final : public nlohmann::json_sax<Json> {
 public:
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
    return true;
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

  bool count() {
    if (!levels_.empty()) ++levels_.back().finished;
    return true;
  }
  bool enter() {
    if (levels_.size() == kDeepestNesting) fail("past the limit of 64 levels of nesting");
    levels_.emplace_back();
    return true;
  }
  bool leave() {
    levels_.pop_back();
    return count();
  }
  [[noreturn]] void fail(std::string_view problem) const {
    std::string path;
    for (const Level& level : levels_)
      path += "/" + (level.names.empty() ? std::to_string(level.finished) : level.name);
    throw UsageError(fmt::format("{}: {}", printable(path), problem));
  }

  std::vector<Level> levels_;
};

}  // namespace

Node Node::parse(std::string_view text) {
  // The parser would take it for the end of the file.
  if (text.find('\0') != std::string_view::npos)
    throw UsageError("it holds a zero byte; save it as UTF-8 text");
  Inspector inspector;
  Json::sax_parse(text, &inspector, Json::input_format_t::json, true, true);
  Node root;
  root.value_ = std::make_shared<const Json>(Json::parse(text, nullptr, true, true));
  return root;
}

Node Node::child(const Json& value, const std::string& name) const {
  Node node;
  node.value_ = std::shared_ptr<const Json>(value_, &value);
  node.name_ = name;
  node.path_ = path_ + "/" + printable(name, 60);
  return node;
}

const Json& Node::object() const {
  if (!value_->is_object()) fail("write an object here, in { }");
  return *value_;
}

bool Node::is_array() const {
  return value_->is_array();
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

std::string Node::json() const {
  return value_->dump();
}

void Node::fail(std::string_view problem) const {
  throw UsageError(fmt::format("{}: {}", path_.empty() ? "top level" : path_, problem));
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string_view match = closest_match(word, names);
  if (!match.empty()) return fmt::format("did you mean \"{}\"?", match);
  return names.empty() ? "there are none" : printable(fmt::format("choose from {}", fmt::join(names, ", ")));
}

}  // namespace hello::load::scenario
