#include "notif/xml_reader.hpp"

#include <fmt/format.h>

#include <exception>

#include "base/text.hpp"
#include "base/units.hpp"
#include "notif/json_reader.hpp"
#include "notif/xml_namespaces.hpp"
#include "notif/xml_tree.hpp"

namespace hello::notif {
namespace {

/// Expat counts bytes in an int, and rounds its buffer up to a power of two.
constexpr std::size_t kMaxDocumentSize = 1000 * kMiB;

class Reader {
 public:
  Reader(Wanted wanted, Notification& out, std::span<std::byte> scratch, MemoryAccount& account)
      : arena_(scratch, account), account_(account), wanted_(wanted), out_(out), envelope_(out) {
    open_.reserve(kMaxNesting + 1);
    open_.push_back({.role = wanted.envelope ? Role::kDocument : Role::kOther});
  }

  void run(std::string_view text) {
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, guarded<&Reader::start>, guarded<&Reader::end>);
    XML_SetCharacterDataHandler(parser_, guarded<&Reader::characters>);
    XML_SetStartDoctypeDeclHandler(parser_, guarded<&Reader::doctype>);
    if (XML_Parse(parser_, text.data(), static_cast<int>(text.size()), XML_TRUE) != XML_STATUS_OK) {
      if (failure_) std::rethrow_exception(failure_);
      if (arena_.shortage) std::rethrow_exception(arena_.shortage);
      throw placed(
          fmt::format("malformed XML: {}{}", XML_ErrorString(XML_GetErrorCode(parser_)),
                      is_utf8(text) ? "" : "; the body is not UTF-8: name its charset in Content-Type"));
    }
    if (wanted_.payload) {
      out_.payload.clear();
      append_as_json(out_.payload, *open_[0].last_child, arena_, account_);
    }
  }

 private:
  struct Open {
    Role role = Role::kOther;
    std::size_t text_from = 0;
    XmlElement* element = nullptr;
    XmlElement* last_child = nullptr;
  };

  /// No exception may pass through expat, which can call again after it has been stopped.
  template <auto Method, typename... Arguments>
  static void guarded(void* user_data, Arguments... arguments) {
    auto& self = *static_cast<Reader*>(user_data);
    if (self.failure_) return;
    try {
      (self.*Method)(arguments...);
      return;
    } catch (const Refusal& refusal) {
      self.failure_ = std::make_exception_ptr(self.placed(refusal.what(), refusal.kind()));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    XML_StopParser(self.parser_, XML_FALSE);
  }

  Refusal placed(std::string_view cause, Refusal::Kind kind = Refusal::Kind::kInvalid) const {
    return Refusal(fmt::format("{}, at line {}, column {}", cause, XML_GetCurrentLineNumber(parser_),
                               XML_GetCurrentColumnNumber(parser_) + 1),
                   kind);
  }

  bool builds_tree() const { return wanted_.payload; }

  void doctype(const char* /*name*/, const char* /*system*/, const char* /*id*/, int /*has_subset*/) {
    throw Refusal("a DOCTYPE is not allowed");
  }

  void start(const char* raw_tag, const char** attributes) {
    if (open_.size() > kMaxNesting) refuse_nesting();
    nodes_ += 1 + XML_GetSpecifiedAttributeCount(parser_) / 2;
    if (nodes_ > kMaxNodes) refuse_node_count("elements and attributes");
    const std::string_view tag = builds_tree() ? arena_.copy(raw_tag) : raw_tag;
    const Name name = namespaces_.enter(tag, attributes);
    Open& parent = open_.back();
    envelope_.object_value(parent.role);
    Open opened{.text_from = text_.size()};
    if (Envelope::looks_into(parent.role)) opened.role = envelope_.member(parent.role, name);
    if (builds_tree()) {
      opened.element = add_child(
          parent, {.tag = tag,
                   .name = name,
                   .is_event = opened.role == Role::kEvent || opened.role == Role::kSubscriptionEvent});
      copy_attributes(attributes, *opened.element);
    }
    open_.push_back(opened);
  }

  XmlElement* add_child(Open& parent, const XmlElement& element) {
    XmlElement* child = arena_.make(element);
    child->parent = parent.element;
    if (parent.last_child != nullptr) {
      parent.last_child->next_sibling = child;
    } else if (parent.element != nullptr) {
      parent.element->first_child = child;
    }
    return parent.last_child = child;
  }

  void copy_attributes(const char** attributes, XmlElement& element) {
    for (XmlAttribute** link = &element.attributes; *attributes != nullptr; attributes += 2) {
      *link = arena_.make(XmlAttribute{arena_.copy(attributes[0]), arena_.copy(attributes[1])});
      link = &(*link)->next;
    }
  }

  void characters(const char* data, int size) {
    if (builds_tree() || open_.back().role != Role::kOther) text_.append(data, size);
  }

  void end(const char* /*tag*/) {
    const Open& closed = open_.back();
    if (builds_tree() || closed.role != Role::kOther) {
      const std::string_view text = trim(std::string_view(text_).substr(closed.text_from));
      if (closed.role == Role::kTime || !text.empty()) envelope_.text_value(closed.role, text);
      if (closed.role == Role::kEnvelope) envelope_.finish();
      if (builds_tree()) closed.element->text = arena_.copy(text);
      text_.resize(closed.text_from);
    }
    namespaces_.leave();
    open_.pop_back();
  }

  XmlArena arena_;
  XML_Parser parser_ = arena_.make_parser();
  XmlNamespaces namespaces_{arena_};
  std::pmr::vector<Open> open_{&arena_};  ///< The document, then the open elements.
  std::pmr::string text_{&arena_};        ///< The text so far of each open element, end to end.
  MemoryAccount& account_;
  Wanted wanted_;
  Notification& out_;
  Envelope envelope_;
  std::size_t nodes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void read_xml(std::string_view text, Wanted wanted, Notification& out, std::span<std::byte> scratch,
              MemoryAccount& account) {
  if (text.size() > kMaxDocumentSize) {
    throw Refusal("an XML body may have at most " + format_size(kMaxDocumentSize), Refusal::Kind::kTooLarge);
  }
  Reader(wanted, out, scratch, account).run(text);
}

}  // namespace hello::notif
