#include <cctype>
#include <vector>

#include "notif/xml_handler.hpp"
#include "notif/xml_namespaces.hpp"
#include "notif/yang/data_tree.hpp"

namespace hello::notif::yang {
namespace {

/// How many different prefixes one value may use. libyang searches them one by one.
constexpr std::size_t kMostPrefixes = 32;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

class XmlTreeBuilder final : XmlHandler {
 public:
  XmlTreeBuilder(DataTree& tree, const Vocabulary& vocabulary, MemoryAccount& account, DataNode& document)
      : tree_(tree),
        vocabulary_(vocabulary),
        arena_(scratch_, account),
        open_{{&document, &document.first_child}} {}

  void run(std::string_view text) {
    // A tree cannot forget its nodes, so the scanner must not give up half way.
    if (is_ordinary_xml(text)) {
      scan_ordinary_xml(text, *this);
    } else {
      parse_xml_with_expat(text, *this, arena_);
    }
  }

 private:
  struct Open {
    DataNode* node;
    DataNode** next_child;
    std::size_t text_from = 0;
  };

  /// The module that `prefix` stands for at this point. Empty if it is not declared.
  XmlPrefix look_up(std::string_view prefix) {
    const XmlNamespaces::Binding binding = namespaces_.find(prefix);
    // Hashing a long namespace again for every element would take time by the square of the body's size.
    constexpr std::size_t kLongestNamespace = 300;
    const auto found = vocabulary_.module_by_namespace.find(binding.uri.substr(0, kLongestNamespace));
    if (found != vocabulary_.module_by_namespace.end()) return {.module = found->second};
    if (binding.module != last_guess_) last_guess_ = tree_.copy(binding.module);
    return {.module = last_guess_, .is_foreign = true};
  }

  DataNode* make_node(std::string_view tag) {
    const Name name = Name::of(tag);
    const XmlPrefix resolved = look_up(name.module);
    return tree_.make(DataNode{.kind = DataNode::Kind::kElement,
                               .is_foreign = resolved.is_foreign,
                               .name = {resolved.module, tree_.copy(name.local)}});
  }

  void set_text(DataNode& node, std::string_view text) {
    node.text = tree_.copy(text);
    node.prefixes = tree_.make(look_up(""));
    std::size_t count = 0;
    for (std::size_t colon = text.find(':'); colon != std::string_view::npos && count < kMostPrefixes;
         colon = text.find(':', colon + 1)) {
      std::size_t start = colon;
      while (start > 0 && is_name_character(text[start - 1])) --start;
      const std::string_view prefix = text.substr(start, colon - start);
      if (prefix.empty() || node.find_prefix(prefix) != nullptr || namespaces_.find(prefix).module.empty())
        continue;
      XmlPrefix added = look_up(prefix);
      added.prefix = tree_.copy(prefix).data();
      added.next = node.prefixes;
      node.prefixes = tree_.make(added);
      ++count;
    }
  }

  void start_element(std::string_view tag, XmlAttributes attributes) override {
    namespaces_.enter(tag, attributes);
    DataNode* node = *open_.back().next_child = make_node(tag);
    open_.back().next_child = &node->next;
    DataNode** link = &node->first_attribute;
    for (const auto& [name, value] : attributes) {
      if (declares_namespace(name)) continue;
      set_text(*(*link = make_node(name)), value);
      link = &(*link)->next;
    }
    open_.push_back({node, &node->first_child, text_.size()});
  }

  void characters(std::string_view text) override { text_ += text; }

  void end_element() override {
    const Open closed = open_.back();
    open_.pop_back();
    const std::string_view text = std::string_view(text_).substr(closed.text_from);
    const bool is_indentation =
        closed.node->first_child != nullptr && text.find_first_not_of(" \t\r\n") == std::string_view::npos;
    if (!is_indentation) set_text(*closed.node, text);
    text_.resize(closed.text_from);
    namespaces_.leave();
  }

  DataTree& tree_;
  const Vocabulary& vocabulary_;
  std::array<std::byte, 32 * kKiB> scratch_;
  XmlArena arena_;
  XmlNamespaces namespaces_{arena_};
  std::pmr::string text_{&arena_};  ///< The text so far of each open element, end to end.
  std::vector<Open> open_;
  std::string_view last_guess_;
};

}  // namespace

const DataNode& DataTree::read_xml(std::string_view text) {
  DataNode& document = *make(DataNode{.kind = DataNode::Kind::kObject});
  XmlTreeBuilder(*this, vocabulary_, account_, document).run(text);
  return document;
}

}  // namespace hello::notif::yang
