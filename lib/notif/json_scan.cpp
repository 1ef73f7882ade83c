#include "notif/readers.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <utility>

#include "base/text.hpp"
#include "json/cursor.hpp"
#include "notif/envelope.hpp"

namespace hello::notif {
namespace {

using Json = nlohmann::json;

/// The cause alone, out of "[id] parse error at line 1, column 2: syntax error while parsing value - CAUSE;
/// last read: '...'; expected ...".
std::string cause_of(std::string_view message) {
  // Since version 3.11.3, nlohmann words this one as advice to a programmer.
  if (message.find("parse an empty input") < message.find("; last read")) return "unexpected end of input";
  const std::size_t dash = message.substr(0, 160).find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  return printable(message.substr(0, message.find("; last read")), 120);
}

class JsonScanner final : public Json::json_sax_t {
 public:
  JsonScanner(std::string_view text, Wanted wanted, Notification& out)
      : text_(text),
        wanted_(wanted),
        envelope_(out, wanted.is_lenient),
        next_(wanted.envelope ? Role::kDocument : Role::kOther) {}

  void run() {
    const char* end = text_.data() + text_.size();
    try {
      Json::sax_parse(json::Cursor{&at_}, json::Cursor{&end}, this);
      // The parser takes a NUL for the end of the input.
      if (at_[-1] == '\0') throw Refusal("malformed JSON: a NUL byte follows the value");
      if (wanted_.envelope) envelope_.finish();
    } catch (const Refusal& refusal) {
      throw Refusal(fmt::format("{}, at {}", refusal.what(), position()));
    }
  }

  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool number_integer(number_integer_t value) override {
    return value == 0 ? number_unsigned(0) : other_value();  // simdjson, too, takes -0 for 0.
  }
  bool number_unsigned(number_unsigned_t value) override {
    envelope_.unsigned_value(take_role(), value);
    return true;
  }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return other_value(); }
  bool binary(binary_t& /*value*/) override { return other_value(); }

  bool string(string_t& text) override {
    envelope_.text_value(take_role(), text);
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    const Role role = take_role();
    envelope_.object_value(role);
    return open({role, false});
  }

  bool start_array(std::size_t /*size*/) override { return open({envelope_.array_value(take_role()), true}); }

  bool key(string_t& name) override {
    const Role parent = open_.back().role;
    if (Envelope::looks_into(parent)) next_ = envelope_.member(parent, Name::of(name));
    return true;
  }

  bool end_object() override { return end_array(); }

  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    throw Refusal("malformed JSON: " + cause_of(error.what()));
  }

 private:
  struct Value {
    Role role;  ///< For an array, that of its items.
    bool is_array;
  };

  /// The role of the value that begins now.
  Role take_role() {
    return !open_.empty() && open_.back().is_array ? open_.back().role : std::exchange(next_, Role::kOther);
  }

  bool other_value() {
    envelope_.other_value(take_role());
    return true;
  }

  bool open(Value value) {
    if (open_.size() == kMaxNesting) refuse_nesting();
    open_.push_back(value);
    return true;
  }

  /// Of the last character read.
  std::string position() const {
    const std::string_view before(text_.data(), at_ == text_.data() ? at_ : at_ - 1);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto characters = std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; });
    return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, characters + 1);
  }

  std::string_view text_;
  const char* at_ = text_.data();
  Wanted wanted_;
  Envelope envelope_;
  Role next_;
  std::vector<Value> open_;
};

}  // namespace

void scan_json(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account) {
  // The parser keeps a token twice. For an error it copies it, and the white space after it, several times
  // more, with each control character spelled in eight bytes.
  const std::size_t worst = 8 * text.size() + 32 * count_marks(text, "\t\n\r");
  account.charge(worst);
  JsonScanner(text, wanted, out).run();
  account.release(worst);
}

}  // namespace hello::notif
