#include "services/stubs/subject.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <map>
#include <memory>
#include <new>
#include <vector>

#include "base/errors.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "notif/xml_position.hpp"

namespace hello::server::stubs {
namespace {

constexpr std::size_t kDeepestXmlNesting = 128;
/// Expat repeats a namespace's name for each element and attribute in it, so a long one multiplies the work.
constexpr std::size_t kLongestNamespace = 256;

/// XML cannot hold this character, so it separates names and values without doubt.
constexpr char kSeparator = '\x01';

class Canonicaliser {
 public:
  std::string run(std::string_view document) {
    if (!parser_) throw std::bad_alloc();
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(
        parser, [](void* self, const char*, const char** attributes) { of(self).open(attributes); },
        [](void* self, const char* name) { of(self).close(name); });
    XML_SetCharacterDataHandler(parser, [](void* self, const char* text, int size) {
      of(self).open_.back().text.append(text, static_cast<std::size_t>(size));
    });
    XML_SetStartNamespaceDeclHandler(parser, [](void* self, const char*, const char* name) {
      if (name != nullptr && std::string_view(name).size() > kLongestNamespace)
        of(self).refuse("a namespace's name is longer than the limit of 256 bytes");
    });
    XML_SetStartDoctypeDeclHandler(parser, [](void* self, const char*, const char*, const char*, int) {
      of(self).refuse("a DOCTYPE is not supported");
    });
    if (XML_Parse(parser, document.data(), static_cast<int>(document.size()), XML_TRUE) != XML_STATUS_OK) {
      throw UsageError(
          fmt::format("line {} of the XML: {}", notif::position_of(parser).line,
                      refusal_ != nullptr ? refusal_ : XML_ErrorString(XML_GetErrorCode(parser))));
    }
    return digest(open_.front());
  }

 private:
  struct Element {
    /// By name: an attribute's value, the digests of the children, or the pieces of text.
    std::map<std::string, std::string> parts;
    std::string text;  ///< Since the last tag.
  };

  static Canonicaliser& of(void* self) { return *static_cast<Canonicaliser*>(self); }

  void refuse(const char* why) {
    refusal_ = why;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void end_text() {
    Element& element = open_.back();
    if (const std::string_view text = trim(element.text); !text.empty())
      element.parts["#text"].append(text).push_back('\x02');
    element.text.clear();
  }

  void open(const char** attributes) {
    end_text();
    if (open_.size() > kDeepestXmlNesting) refuse("it is nested deeper than the limit of 128 levels");
    Element& element = open_.emplace_back();
    for (; *attributes != nullptr; attributes += 2)
      element.parts[std::string("@") + attributes[0]] = attributes[1];
  }

  void close(const char* name) {
    end_text();
    const std::string child = digest(open_.back());
    open_.pop_back();
    open_.back().parts[std::string("<") + name] += child;
  }

  /// Hashing each element keeps the work linear in the document's size, however deep it is.
  std::string digest(const Element& element) {
    for (const auto& [name, value] : element.parts) {
      for (const std::string_view text : {std::string_view(name), std::string_view(value)}) {
        hash_.update(text);
        hash_.update({&kSeparator, 1});
      }
    }
    const Sha256::Hex hex = hash_.finish();
    return {hex.data(), hex.size()};
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreateNS("UTF-8", '\x03'),
                                                                  XML_ParserFree};
  std::vector<Element> open_ = std::vector<Element>(1);
  Sha256 hash_;
  const char* refusal_ = nullptr;
};

}  // namespace

std::string canonical_xml(std::string_view document) {
  return Canonicaliser().run(trim(document));
}

}  // namespace hello::server::stubs
