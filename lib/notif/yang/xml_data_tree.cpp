#include <cctype>
#include <exception>
#include <vector>

#include "notif/xml_namespaces.hpp"
#include "notif/xml_tree.hpp"
#include "notif/yang/data_tree.hpp"

namespace hello::notif::yang {
namespace {

/// How many different prefixes one value may use. libyang searches them one by one.
constexpr std::size_t kMostPrefixes = 32;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

class Builder {
 public:
  Builder(DataTree& tree, const Vocabulary& vocabulary, MemoryAccount& account, DataNode& document)
      : tree_(tree),
        vocabulary_(vocabulary),
        arena_(scratch_, account),
        open_{{&document, &document.first_child}} {}

  void run(std::string_view text) {
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, guarded<&Builder::start>, guarded<&Builder::end>);
    XML_SetCharacterDataHandler(parser_, guarded<&Builder::characters>);
    if (XML_Parse(parser_, text.data(), static_cast<int>(text.size()), XML_TRUE) == XML_STATUS_OK) return;
    if (failure_ || arena_.shortage) std::rethrow_exception(failure_ ? failure_ : arena_.shortage);
    throw Refusal("malformed XML");
  }

 private:
  struct Open {
    DataNode* node;
    DataNode** next_child;
    std::size_t text_from = 0;
  };

  /// No exception may pass through expat.
  template <auto Method, typename... Arguments>
  static void guarded(void* user_data, Arguments... arguments) {
    auto& self = *static_cast<Builder*>(user_data);
    try {
      if (!self.failure_) (self.*Method)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_, XML_FALSE);
    }
  }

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
      const XmlPrefix* known = node.prefixes;
      while (known->prefix != nullptr && prefix != known->prefix) known = known->next;
      if (prefix.empty() || known->prefix != nullptr || namespaces_.find(prefix).module.empty()) continue;
      XmlPrefix added = look_up(prefix);
      added.prefix = tree_.copy(prefix).data();
      added.next = node.prefixes;
      node.prefixes = tree_.make(added);
      ++count;
    }
  }

  void start(const char* tag, const char** attributes) {
    namespaces_.enter(tag, attributes);
    DataNode* node = *open_.back().next_child = make_node(tag);
    open_.back().next_child = &node->next;
    for (DataNode** link = &node->first_attribute; *attributes != nullptr; attributes += 2) {
      if (declares_namespace(attributes[0])) continue;
      set_text(*(*link = make_node(attributes[0])), attributes[1]);
      link = &(*link)->next;
    }
    open_.push_back({node, &node->first_child, text_.size()});
  }

  void characters(const char* data, int size) { text_.append(data, size); }

  void end(const char* /*tag*/) {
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
  XML_Parser parser_ = arena_.make_parser();
  XmlNamespaces namespaces_{arena_};
  std::pmr::string text_{&arena_};  ///< The text so far of each open element, end to end.
  std::vector<Open> open_;
  std::string_view last_guess_;
  std::exception_ptr failure_;
};

}  // namespace

const DataNode& DataTree::read_xml(std::string_view text) {
  DataNode& document = *make(DataNode{.kind = DataNode::Kind::kObject});
  Builder(*this, vocabulary_, account_, document).run(text);
  return document;
}

}  // namespace hello::notif::yang
