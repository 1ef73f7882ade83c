#include "services/stubs/subject.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "json/document.hpp"

namespace hello::server::stubs {
namespace {

constexpr std::size_t kLargestDocument = kMiB;

}  // namespace

void Subject::claim(std::string_view marks, std::size_t bytes_per_mark) {
  const std::string_view document = text.value_or("");
  if (document.size() > kLargestDocument)
    throw HttpError{413,
                    "a stub compares this body as JSON or XML, and it is over the limit of 1 MiB for that"};
  if (!claim_.try_set(claim_.size() + 3 * document.size() + bytes_per_mark * count_marks(document, marks)))
    throw HttpError{503, kNoMemory};
}

const json::Value* Subject::json() {
  constexpr std::string_view kFirstCharacters = "{[\"-0123456789tfn\xef";
  if (!std::exchange(has_tried_json_, true) && text &&
      trim(*text).substr(0, 1).find_first_of(kFirstCharacters) == 0) {
    // An array may have twice the room that it needs, and holds its old room as well while it grows.
    claim(",[{", 3 * sizeof(json::Value));
    json_ = json::try_parse(text.value_or(""));
  }
  return json_ ? &*json_ : nullptr;
}

const std::string* Subject::xml() {
  if (!std::exchange(has_tried_xml_, true) && text &&
      (trim(*text).starts_with('<') || text->starts_with('\xef'))) {
    claim("<=", kKiB);
    try {
      xml_ = canonical_xml(text.value_or(""));
    } catch (const UsageError&) {
      return nullptr;
    }
  }
  return xml_ ? &*xml_ : nullptr;
}

}  // namespace hello::server::stubs
