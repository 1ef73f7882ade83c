#include "notif/readers.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "notif/xml_handler.hpp"
#include "notif/xml_namespaces.hpp"
#include "notif/xml_tree.hpp"

namespace hello::notif {
namespace {

/// Expat counts bytes in an int, and rounds its buffer up to a power of two.
constexpr std::size_t kMaxDocumentSize = 1000 * kMiB;

class XmlEnvelopeReader final : XmlHandler {
 public:
  XmlEnvelopeReader(Wanted wanted, Notification& out, std::span<std::byte> scratch, MemoryAccount& account)
      : arena_(scratch, account),
        account_(account),
        wanted_(wanted),
        out_(out),
        envelope_(out, wanted.is_lenient) {
    open_.reserve(kMaxNesting + 1);
    open_.push_back({.role = wanted.envelope ? Role::kDocument : Role::kOther});
  }

  /// False if the text is not ordinary XML, or is refused. Only expat can say where the fault is.
  bool read_with_scanner(std::string_view text) {
    try {
      if (!scan_ordinary_xml(text, *this)) return false;
    } catch (const Refusal&) {
      return false;
    }
    write_payload();
    return true;
  }

  void read_with_expat(std::string_view text) {
    parse_xml_with_expat(text, *this, arena_);
    write_payload();
  }

 private:
  struct Open {
    Role role = Role::kOther;
    std::size_t text_from = 0;
    XmlElement* element = nullptr;
    XmlElement* last_child = nullptr;
  };

  bool builds_tree() const { return wanted_.payload; }

  void write_payload() {
    if (!builds_tree()) return;
    out_.payload.clear();
    append_as_json(out_.payload, *open_[0].last_child, arena_, account_);
  }

  void start_element(std::string_view tag, XmlAttributes attributes) override {
    if (open_.size() > kMaxNesting) refuse_nesting();
    nodes_ += 1 + attributes.size();
    if (nodes_ > kMaxNodes) refuse_node_count("elements and attributes");
    const Name name = namespaces_.enter(builds_tree() ? arena_.copy(tag) : tag, attributes);
    Open& parent = open_.back();
    envelope_.object_value(parent.role);
    Open opened{.text_from = text_.size()};
    if (Envelope::looks_into(parent.role)) opened.role = envelope_.member(parent.role, name);
    if (builds_tree()) {
      opened.element = add_child(
          parent,
          {.name = name, .is_event = opened.role == Role::kEvent || opened.role == Role::kSubscriptionEvent});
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

  void copy_attributes(XmlAttributes attributes, XmlElement& element) {
    XmlAttributeNode** link = &element.attributes;
    for (const auto& [name, value] : attributes) {
      if (declares_namespace(name)) continue;
      *link = arena_.make(XmlAttributeNode{{arena_.copy(name), arena_.copy(value)}});
      link = &(*link)->next;
    }
  }

  void characters(std::string_view text) override {
    if (builds_tree() || open_.back().role != Role::kOther) text_ += text;
  }

  void end_element() override {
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
  XmlNamespaces namespaces_{arena_};
  std::pmr::vector<Open> open_{&arena_};  ///< The document, then the open elements.
  std::pmr::string text_{&arena_};        ///< The text so far of each open element, end to end.
  MemoryAccount& account_;
  Wanted wanted_;
  Notification& out_;
  Envelope envelope_;
  std::size_t nodes_ = 0;
};

}  // namespace

void read_xml(std::string_view text, Wanted wanted, Notification& out, std::span<std::byte> scratch,
              MemoryAccount& account) {
  if (text.size() > kMaxDocumentSize) {
    throw Refusal("an XML body may have at most " + format_size(kMaxDocumentSize), Refusal::Kind::kTooLarge);
  }
  const std::size_t charged = account.charged();
  if (XmlEnvelopeReader(wanted, out, scratch, account).read_with_scanner(text)) return;
  account.release(account.charged() - charged);
  XmlEnvelopeReader(wanted, out, scratch, account).read_with_expat(text);
}

}  // namespace hello::notif
