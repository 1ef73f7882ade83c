#include "workloads/http/html.hpp"

#include <gumbo.h>

#include <memory_resource>

namespace hello::load {
namespace {

std::string_view without_quotes(const GumboStringPiece& piece) {
  const std::string_view text(piece.data, piece.length);
  const bool is_quoted = text.size() > 1 && (text.front() == '"' || text.front() == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// Gumbo frees its tree by recursion, which a deep page would overflow. So the tree lives in an arena.
struct GumboMemory {
  static void* allocate(void* self, std::size_t size) {
    return static_cast<std::pmr::monotonic_buffer_resource*>(self)->allocate(size + 1);
  }
  static void release(void*, void*) {}
};

}  // namespace

void for_each_element(std::string_view page, const std::function<void(const HtmlElement&)>& visit) {
  std::pmr::monotonic_buffer_resource memory;
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = GumboMemory::allocate;
  options.deallocator = GumboMemory::release;
  options.userdata = &memory;
  options.max_errors = 0;
  std::vector<const GumboNode*> waiting{gumbo_parse_with_options(&options, page.data(), page.size())->root};
  HtmlElement seen;
  while (!waiting.empty()) {
    const GumboNode& node = *waiting.back();
    waiting.pop_back();
    if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) continue;
    const GumboElement& element = node.v.element;
    seen.start_tag = {element.original_tag.data, element.original_tag.length};
    seen.attributes.clear();
    for (unsigned i = 0; i < element.attributes.length; ++i) {
      const auto& attribute = *static_cast<const GumboAttribute*>(element.attributes.data[i]);
      seen.attributes.push_back({attribute.name, attribute.value, without_quotes(attribute.original_value)});
    }
    if (!seen.attributes.empty()) visit(seen);
    for (unsigned i = element.children.length; i-- > 0;)
      waiting.push_back(static_cast<const GumboNode*>(element.children.data[i]));
  }
}

}  // namespace hello::load
