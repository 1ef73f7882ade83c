#include "notif/readers.hpp"

#include <simdjson.h>

#include "base/text.hpp"
#include "notif/envelope.hpp"

namespace hello::notif {
namespace {

constexpr std::size_t kInitialCapacity = 16384;

void walk(simdjson::dom::element value, Role role, Envelope& envelope) {
  simdjson::dom::object object;
  simdjson::dom::array array;
  std::string_view text;
  std::uint64_t number = 0;
  if (role == Role::kOther) return;
  if (value.get(object) == simdjson::SUCCESS) {
    envelope.object_value(role);
    if (!Envelope::looks_into(role)) return;
    for (const auto member : object)
      walk(member.value, envelope.member(role, Name::of(member.key)), envelope);
  } else if (value.get(text) == simdjson::SUCCESS) {
    envelope.text_value(role, text);
  } else if (value.get(number) == simdjson::SUCCESS) {
    envelope.unsigned_value(role, number);
  } else if (value.get(array) == simdjson::SUCCESS) {
    const Role item_role = envelope.array_value(role);
    for (const simdjson::dom::element item : array) walk(item, item_role, envelope);
  } else {
    envelope.other_value(role);
  }
}

/// At most: a padded copy, the strings, and simdjson's index and tape entries for each value.
std::size_t memory_to_parse(std::string_view text) {
  const std::size_t worst = 15 * text.size();
  if (worst <= MemoryAccount::kUnreserved / 2) return worst;
  return std::min(worst, 2 * text.size() + 28 * count_marks(text, ",:[{"));
}

/// Works on the source, because printing the parsed numbers would turn 1.10 into 1.1.
void minify(std::string_view text, std::string& out) {
  out.resize(text.size() + simdjson::SIMDJSON_PADDING);
  std::size_t size = 0;
  if (const auto error = simdjson::minify(text.data(), text.size(), out.data(), size)) {
    throw Refusal(simdjson::error_message(error));
  }
  out.resize(size);
}

}  // namespace

struct JsonReader::Parser {
  Parser() {
    if (dom.allocate(kInitialCapacity, kMaxNesting) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  /// False if simdjson or the envelope refuses the text, which leaves the verdict to `scan_json`.
  bool read(std::string_view text, Wanted wanted, Notification& out) {
    // simdjson reads beyond the end of its input.
    if (padded.size() < text.size() + simdjson::SIMDJSON_PADDING) {
      padded.resize(text.size() + simdjson::SIMDJSON_PADDING);
    }
    text.copy(padded.data(), text.size());
    simdjson::dom::element document;
    if (dom.parse(padded.data(), text.size(), false).get(document) != simdjson::SUCCESS) return false;
    try {
      Envelope envelope(out, wanted.is_lenient);
      walk(document, wanted.envelope ? Role::kDocument : Role::kOther, envelope);
      if (wanted.envelope) envelope.finish();
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  simdjson::dom::parser dom;
  std::string padded;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

void JsonReader::shrink() {
  parser_ = std::make_unique<Parser>();
}

void JsonReader::read(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account) {
  account.charge(memory_to_parse(text));
  if (!parser_->read(text, wanted, out)) scan_json(text, wanted, out, account);
  if (!wanted.payload) return;
  account.charge(2 * text.size());
  minify(text, out.payload);
}

}  // namespace hello::notif
